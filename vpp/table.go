package vpp

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/skimwire/skimwire/wire/fixedwire"
)

const (
	nameSize = 64           // of a client's name, or of a key, with its NUL
	maxKey   = nameSize - 1 // VPP cuts longer keys short
	crcSize  = len("_51077d14")
)

// A table is what one connection learns in its handshake. It never changes.
type table struct {
	clientIndex uint32
	ids         map[string]uint16 // by key: a message's name and its CRC
	keys        map[uint16]string
}

// firstTable holds the only ids that are known in advance.
var firstTable = func() *table {
	t := newTable(0)
	t.add(15, string(appendKey(nil, createInfo)))
	t.add(16, string(appendKey(nil, createInfo.Reply)))
	return t
}()

func newTable(clientIndex uint32) *table {
	return &table{clientIndex, make(map[string]uint16), make(map[uint16]string)}
}

func (t *table) add(id uint16, key string) {
	t.keys[id] = key
	if other, ok := t.ids[key]; ok && other != id {
		id = 0 // two names were cut to one key, and neither can be trusted
	}
	t.ids[key] = id
}

// parseTable reads a sockclnt_create_reply.
func parseTable(reply []byte) (*table, error) {
	const indexAt, countAt, entriesAt, entrySize = 14, 18, 20, 2 + nameSize
	if len(reply) < entriesAt || int(be.Uint16(reply[countAt:])) > (len(reply)-entriesAt)/entrySize {
		return nil, about(createInfo.Reply, truncated(min(len(reply), entriesAt), "message_table"))
	}
	t := newTable(be.Uint32(reply[indexAt:]))
	for i := range int(be.Uint16(reply[countAt:])) {
		entry := reply[entriesAt+i*entrySize:]
		t.add(be.Uint16(entry), string(fixedwire.Text(entry[2:][:maxKey])))
	}
	return t, nil
}

func appendKey(dst []byte, info *Info) []byte {
	var crc [4]byte
	be.PutUint32(crc[:], info.CRC)
	dst = hex.AppendEncode(append(append(dst, info.Name...), '_'), crc[:])
	return dst[:min(len(dst), maxKey)]
}

// id returns the id of a message, or 0 for no message.
func (t *table) id(info *Info) (uint16, error) {
	if info == nil {
		return 0, nil
	}
	var buf [2 * nameSize]byte
	if id := t.ids[string(appendKey(buf[:0], info))]; id != 0 {
		return id, nil
	}
	for key := range t.ids {
		digits, ok := strings.CutPrefix(key, info.Name+"_")
		if !ok || len(key) != min(len(info.Name)+crcSize, maxKey) {
			continue
		}
		if crc, err := strconv.ParseUint(digits, 16, 32); err == nil {
			return 0, &CRCError{info.Name, info.CRC, uint32(crc) << (32 - 4*len(digits))}
		}
	}
	return 0, &MissingError{info.Name}
}

// name returns the name of the message that msg is.
func (t *table) name(msg []byte) string {
	key := t.keys[be.Uint16(msg)]
	if i := strings.LastIndexByte(key, '_'); i >= 0 {
		return key[:i]
	}
	return fmt.Sprintf("#%d", be.Uint16(msg))
}

// A route is a request and its answers, with their ids on one connection.
type route struct {
	request               *Info
	last                  *Info // the message that ends the answer, if there is one
	id, lastID, detailsID uint16
	pingID                uint16 // if a ping has to follow, to mark the end of a dump
}

var errNoContext = errors.New("it or its answer has no context to match them by")

func (t *table) route(request *Info) (route, error) {
	r := route{request: request, last: request.Reply}
	var errs [4]error
	if request.Details != nil && request.Reply == nil {
		r.last = pingInfo.Reply
		r.pingID, errs[3] = t.id(pingInfo)
	}
	r.id, errs[0] = t.id(request)
	r.lastID, errs[1] = t.id(r.last)
	r.detailsID, errs[2] = t.id(request.Details)
	if r.last != nil && (request.Context == 0 || r.last.Context == 0) || request.Details != nil && request.Details.Context == 0 {
		return r, errNoContext
	}
	return r, cmp.Or(errs[:]...)
}
