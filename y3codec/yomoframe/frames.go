package yomoframe

import (
	"encoding/binary"

	"github.com/skimwire/skimwire/wire/y3wire"
)

// Each frame writes all of its fields, empty ones too, in YoMo's order.

// sizeOf returns the size of packets whose values have the given lengths.
func sizeOf(lengths ...int) (size int64) {
	for _, n := range lengths {
		size += int64(y3wire.SizeHeader(n)) + int64(n)
	}
	return size
}

// A Data frame carries a payload to those who observe its tag.
type Data struct {
	Metadata []byte // a MessagePack map of strings
	Tag      uint32
	Payload  []byte
}

const (
	dataTag      = 1
	dataPayload  = 2
	dataMetadata = 3
)

// Type returns [TypeData].
func (*Data) Type() Type { return TypeData }

func (f *Data) size() int64 {
	tag := y3wire.NVar.AppendUint32(make([]byte, 0, 16), dataTag, f.Tag)
	return int64(len(tag)) + sizeOf(len(f.Metadata), len(f.Payload))
}

func (f *Data) appendFields(b []byte) []byte {
	b = y3wire.NVar.AppendUint32(b, dataTag, f.Tag)
	b = y3wire.AppendBytes(b, dataMetadata, f.Metadata)
	return y3wire.AppendBytes(b, dataPayload, f.Payload)
}

func (f *Data) reset() { *f = Data{} }

func (f *Data) set(id int, value []byte) (name string, ok bool) {
	switch id {
	case dataTag:
		f.Tag, ok = y3wire.NVar.ParseUint32(value)
		return "Tag", ok
	case dataMetadata:
		f.Metadata = value
		return "Metadata", true
	case dataPayload:
		f.Payload = value
		return "Payload", true
	}
	return "", true
}

// The values of [Handshake.ClientType].
const (
	ClientSource   = 0x5f
	ClientZipper   = 0x5e
	ClientFunction = 0x5d
)

// A Handshake is a client's first frame.
type Handshake struct {
	Name               string
	ID                 string
	ClientType         byte
	ObserveDataTags    []uint32
	AuthName           string
	AuthPayload        string
	Version            string // a zipper refuses any but its own: see [Version]
	FunctionDefinition []byte
	WantedTarget       string
}

const (
	handshakeName = iota + 1
	handshakeClientType
	handshakeID
	handshakeAuthName
	handshakeAuthPayload
	handshakeTags
	handshakeVersion
	handshakeTarget
	handshakeDefinition
)

// Type returns [TypeHandshake].
func (*Handshake) Type() Type { return TypeHandshake }

func (f *Handshake) size() int64 {
	return sizeOf(len(f.Name), len(f.ID), 1, 4*len(f.ObserveDataTags), len(f.AuthName), len(f.AuthPayload),
		len(f.Version), len(f.FunctionDefinition), len(f.WantedTarget))
}

func (f *Handshake) appendFields(b []byte) []byte {
	b = y3wire.AppendString(b, handshakeName, f.Name)
	b = y3wire.AppendString(b, handshakeID, f.ID)
	b = y3wire.AppendBytes(b, handshakeClientType, []byte{f.ClientType})
	b = y3wire.AppendHeader(b, handshakeTags, 4*len(f.ObserveDataTags))
	for _, tag := range f.ObserveDataTags {
		b = binary.LittleEndian.AppendUint32(b, tag)
	}
	b = y3wire.AppendString(b, handshakeAuthName, f.AuthName)
	b = y3wire.AppendString(b, handshakeAuthPayload, f.AuthPayload)
	b = y3wire.AppendString(b, handshakeVersion, f.Version)
	b = y3wire.AppendBytes(b, handshakeDefinition, f.FunctionDefinition)
	return y3wire.AppendString(b, handshakeTarget, f.WantedTarget)
}

func (f *Handshake) reset() { *f = Handshake{} }

func (f *Handshake) set(id int, value []byte) (name string, ok bool) {
	switch id {
	case handshakeName:
		f.Name, name = string(value), "Name"
	case handshakeID:
		f.ID, name = string(value), "ID"
	case handshakeClientType:
		if ok = len(value) == 1; ok {
			f.ClientType = value[0]
		}
		return "ClientType", ok
	case handshakeTags:
		for ; len(value) >= 4; value = value[4:] {
			f.ObserveDataTags = append(f.ObserveDataTags, binary.LittleEndian.Uint32(value))
		}
		return "ObserveDataTags", len(value) == 0
	case handshakeAuthName:
		f.AuthName, name = string(value), "AuthName"
	case handshakeAuthPayload:
		f.AuthPayload, name = string(value), "AuthPayload"
	case handshakeVersion:
		f.Version, name = string(value), "Version"
	case handshakeDefinition:
		f.FunctionDefinition, name = value, "FunctionDefinition"
	case handshakeTarget:
		f.WantedTarget, name = string(value), "WantedTarget"
	}
	return name, true
}

// A HandshakeAck accepts a [Handshake].
type HandshakeAck struct{}

// Type returns [TypeHandshakeAck].
func (*HandshakeAck) Type() Type { return TypeHandshakeAck }

func (*HandshakeAck) size() int64                    { return 0 }
func (*HandshakeAck) appendFields(b []byte) []byte   { return b }
func (*HandshakeAck) reset()                         {}
func (*HandshakeAck) set(int, []byte) (string, bool) { return "", true }

// textID is the id in the frames whose one field is a string.
const textID = 1

func setText(field *string, name string, id int, value []byte) (string, bool) {
	if id != textID {
		return "", true
	}
	*field = string(value)
	return name, true
}

// A Rejected frame refuses a [Handshake].
type Rejected struct{ Message string }

// Type returns [TypeRejected].
func (*Rejected) Type() Type { return TypeRejected }

func (f *Rejected) size() int64                         { return sizeOf(len(f.Message)) }
func (f *Rejected) appendFields(b []byte) []byte        { return y3wire.AppendString(b, textID, f.Message) }
func (f *Rejected) reset()                              { *f = Rejected{} }
func (f *Rejected) set(id int, v []byte) (string, bool) { return setText(&f.Message, "Message", id, v) }

// A Goaway frame evicts a client.
type Goaway struct{ Message string }

// Type returns [TypeGoaway].
func (*Goaway) Type() Type { return TypeGoaway }

func (f *Goaway) size() int64                         { return sizeOf(len(f.Message)) }
func (f *Goaway) appendFields(b []byte) []byte        { return y3wire.AppendString(b, textID, f.Message) }
func (f *Goaway) reset()                              { *f = Goaway{} }
func (f *Goaway) set(id int, v []byte) (string, bool) { return setText(&f.Message, "Message", id, v) }

// A ConnectTo frame sends a client to another zipper.
type ConnectTo struct{ Endpoint string }

// Type returns [TypeConnectTo].
func (*ConnectTo) Type() Type { return TypeConnectTo }

func (f *ConnectTo) size() int64                  { return sizeOf(len(f.Endpoint)) }
func (f *ConnectTo) appendFields(b []byte) []byte { return y3wire.AppendString(b, textID, f.Endpoint) }
func (f *ConnectTo) reset()                       { *f = ConnectTo{} }
func (f *ConnectTo) set(id int, v []byte) (string, bool) {
	return setText(&f.Endpoint, "Endpoint", id, v)
}
