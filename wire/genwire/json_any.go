package genwire

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/skimwire/skimwire/wire"
)

// In JSON an Any shows the fields of its payload, which is otherwise Protobuf
// bytes. So both directions convert, through a type that the program registered.

// A Payload is a generated message that JSON can show inside an Any.
type Payload interface {
	SchemaName() string
	AppendProtobuf(dst []byte) ([]byte, error)
	BorrowProtobuf(b []byte) error
	WriteJSON(w *JSONWriter, dst []byte) []byte
	ReadJSON(r *JSONReader)
	CheckFields(c Check) error
}

var payloads sync.Map // of func() Payload, by full name

// RegisterPayload makes a type known to every Any.
func RegisterPayload(create func() Payload) { payloads.Store(create().SchemaName(), create) }

// maxAnys bounds how deep Anys nest, as each level converts all that is in it.
const maxAnys = 32

var (
	errAnyDepth = fmt.Errorf("%w of %d Anys, one inside another", wire.ErrTooDeep, maxAnys)
	errNoType   = errors.New(`an Any has a payload but no "@type"`)
	errNoValue  = errors.New(`an Any of a well-known type needs a "value"`)
)

func newPayload(typeURL string, anys int) (Payload, error) {
	if anys >= maxAnys {
		return nil, errAnyDepth
	}
	name := strings.Clone(typeURL[strings.LastIndexByte(typeURL, '/')+1:])
	create, ok := payloads.Load(name)
	if !ok {
		return nil, fmt.Errorf("an Any holds the unknown type %.200q: call wkt.Register for it", name)
	}
	return create.(func() Payload)(), nil
}

// SpecialJSON reports whether a message's JSON is not the object of its fields.
func SpecialJSON(fullName string) bool {
	name, ok := strings.CutPrefix(fullName, "google.protobuf.")
	switch name {
	case "Any", "Duration", "FieldMask", "ListValue", "Struct", "Timestamp", "Value", "BoolValue", "BytesValue",
		"DoubleValue", "FloatValue", "Int32Value", "Int64Value", "StringValue", "UInt32Value", "UInt64Value":
		return ok
	}
	return false
}

// Any appends a google.protobuf.Any.
func (w *JSONWriter) Any(dst []byte, typeURL string, value []byte) []byte {
	if typeURL == "" && len(value) == 0 {
		return append(dst, "{}"...)
	}
	m, err := newPayload(typeURL, w.anys)
	if err != nil {
		w.refuse(Refuse("", err))
		return dst
	}
	if err := m.BorrowProtobuf(value); err != nil {
		wire.Locate(err).Offset = wire.NoOffset // it is one in the payload
		w.refuse(err)
		return dst
	}
	inner := &JSONWriter{anys: w.anys + 1}
	text := m.WriteJSON(inner, nil)
	if inner.failed {
		w.refuse(inner.Explain(m.CheckFields(Check{Depth: wire.DefaultMaxDepth})))
		return dst
	}
	switch dst = w.Text(append(dst, `{"@type":`...), typeURL); {
	case SpecialJSON(m.SchemaName()):
		return append(append(append(dst, `,"value":`...), text...), '}')
	case string(text) != "{}":
		dst = append(dst, ',')
	}
	return append(dst, text[1:]...)
}

var anyFields = Message{{Name: "@type"}, {Name: "value", Nullable: true}}

// Any reads a google.protobuf.Any.
func (r *JSONReader) Any() (typeURL string, value []byte) {
	inner := new(*r)
	start, valueAt, dropUnknown := r.pos, uint(0), r.dropUnknown
	var s Scope
	r.dropUnknown = true
	for r.Message(&s, anyFields); r.Field(&s); {
		if s.Index == 0 {
			typeURL = r.Text()
		} else {
			valueAt = r.pos
			r.skip()
		}
	}
	if r.dropUnknown = dropUnknown; r.err != nil || len(strings.TrimSpace(asString(r.msg[start+1:r.pos-1]))) == 0 {
		return "", nil
	}
	m, err := newPayload(typeURL, r.anys)
	if typeURL == "" {
		err = errNoType
	}
	if err != nil {
		r.mismatch(start, err)
		return "", nil
	}
	inner.anys++
	inner.anyDepth = inner.depth
	switch name := m.SchemaName(); {
	case !SpecialJSON(name) && (valueAt == 0 || name != "google.protobuf.Empty"): // many give Empty a "value"
		m.ReadJSON(inner)
	case valueAt == 0:
		inner.mismatch(start, errNoValue)
	default:
		var s Scope
		for inner.Message(&s, anyFields); inner.Field(&s); {
			if s.Index == 0 {
				inner.skip()
			} else {
				m.ReadJSON(inner)
			}
		}
	}
	if inner.err == nil {
		value, inner.err = m.AppendProtobuf(nil)
	}
	r.fail(inner.err)
	return typeURL, value
}
