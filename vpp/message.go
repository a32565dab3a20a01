package vpp

import (
	"encoding/binary"
	"fmt"

	"github.com/skimwire/skimwire/wire"
)

// A Message is a request, a reply, an entry of a dump or an event. Generated
// structs are messages. The client fills in a request's id, client index and
// context, whatever the struct holds.
type Message interface {
	VPPInfo() *Info
	AppendFixed(dst []byte) ([]byte, error)
	DecodeFixedWith(b []byte, o wire.DecodeOptions) error
}

// An Info is what the client has to know of a type of message. It must not be
// changed once it is in use.
type Info struct {
	Name string
	CRC  uint32

	// The offsets of the 32-bit fields with these names, or 0 for none.
	ClientIndex, Context, Retval, Cursor, PID int
	// Enable is the offset of the byte that turns a subscription on, or 0.
	Enable int

	// What VPP answers a request with. A call has only a Reply, a dump has only
	// Details, and a cursor stream has both.
	Reply, Details *Info
}

// A Raw is a message in its encoded form, for programs that learn their schema
// as they run.
type Raw struct {
	Info  *Info
	Bytes []byte // from the id on
}

// VPPInfo returns m.Info.
func (m *Raw) VPPInfo() *Info { return m.Info }

// AppendFixed appends m's bytes to dst.
func (m *Raw) AppendFixed(dst []byte) ([]byte, error) { return append(dst, m.Bytes...), nil }

// DecodeFixedWith copies b into m, whose storage it reuses.
func (m *Raw) DecodeFixedWith(b []byte, _ wire.DecodeOptions) error {
	m.Bytes = append(m.Bytes[:0], b...)
	return nil
}

// The messages that the client itself sends.
var (
	createInfo = &Info{Name: "sockclnt_create", CRC: 0x455fb9c4, Context: 2,
		Reply: &Info{Name: "sockclnt_create_reply", CRC: 0x35166268, Context: 6, Retval: 10}}
	deleteInfo = &Info{Name: "sockclnt_delete", CRC: 0x8ac76db6, ClientIndex: 2, Context: 6,
		Reply: &Info{Name: "sockclnt_delete_reply", CRC: 0x8f38b1ee, Context: 2}}
	pingInfo = &Info{Name: "control_ping", CRC: 0x51077d14, ClientIndex: 2, Context: 6,
		Reply: &Info{Name: "control_ping_reply", CRC: 0xf6b0b8ca, Context: 2, Retval: 6}}
	schemaInfo = &Info{Name: "get_api_json", CRC: 0x51077d14, ClientIndex: 2, Context: 6,
		Reply: &Info{Name: "get_api_json_reply", CRC: 0xea715b59, Context: 2, Retval: 6}}

	ping = &Raw{pingInfo, make([]byte, requestHeader)}
)

// requestHeader is the size of an id, a client index and a context.
const requestHeader = 10

var be = binary.BigEndian

// field returns the 32 bits at an offset, and whether msg is long enough.
func field(msg []byte, offset int) (uint32, bool) {
	if offset > len(msg)-4 {
		return 0, false
	}
	return be.Uint32(msg[offset:]), true
}

func truncated(offset int, name string) error {
	return wire.InField(wire.Malformed(offset, wire.ErrTruncated), name)
}

// encode appends m, and checks that it holds the fields that its Info places.
func encode(dst []byte, m Message, info *Info) ([]byte, error) {
	out, err := m.AppendFixed(dst)
	if err != nil {
		return dst, err
	}
	size, last := len(out)-len(dst), max(info.ClientIndex, info.Context, info.Cursor, info.PID)
	if size < 2 || size <= info.Enable || last > 0 && size < last+4 {
		return dst, fmt.Errorf("%w: the message has only %d bytes", wire.ErrTruncated, size)
	}
	return out, nil
}

// decode reads msg into m, which borrows nothing from it.
func decode(m Message, msg []byte, maxSize int) error {
	var o wire.DecodeOptions
	if len(msg) > wire.DefaultMaxSize {
		o.Limits.MaxSize = maxSize
	}
	if err := m.DecodeFixedWith(msg, o); err != nil {
		return fmt.Errorf("%s: %w", m.VPPInfo().Name, err)
	}
	return nil
}

// expect returns an error unless m is of the type that a request is answered with.
func expect(m Message, want *Info) error {
	switch got := m.VPPInfo(); {
	case want == nil:
		return fmt.Errorf("it is not answered with %s", got.Name)
	case got != want && (got.Name != want.Name || got.CRC != want.CRC):
		return fmt.Errorf("it is answered with %s, not %s", want.Name, got.Name)
	}
	return nil
}
