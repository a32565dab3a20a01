package json

import (
	"bytes"
	"errors"
	"fmt"
	"sync"

	"github.com/skimwire/skimwire/format/protobuf"
	"github.com/skimwire/skimwire/internal/core"
	"github.com/skimwire/skimwire/schema"
	"github.com/skimwire/skimwire/wire"
)

// In JSON an Any shows the fields of its payload, which in the tree, as in
// every other format, is Protobuf bytes. So both directions convert.

// maxAnys bounds how deep Anys nest, as each level converts all that is in it.
const maxAnys = 32

var (
	errAnyDepth = fmt.Errorf("%w of %d Anys, one inside another", wire.ErrTooDeep, maxAnys)
	errNoType   = errors.New("an Any has a payload but no type")
)

// anyState is a tree's scratch space for Anys.
type anyState struct {
	depth int
	buf   []byte
}

// payloads holds a T for each type that has been met in an Any.
type payloads[T any] struct {
	resolver func(string) *schema.Message
	schema   *schema.Schema
	compile  func(*schema.Message) (*T, error)

	mu     sync.RWMutex
	byName map[string]*T
}

func newPayloads[T any](f *format, anyType *schema.Message, compile func(*schema.Message) (*T, error)) *payloads[T] {
	return &payloads[T]{resolver: f.opts.Resolver, schema: anyType.File.Schema, compile: compile, byName: make(map[string]*T)}
}

func (ps *payloads[T]) lookup(typeURL []byte) (*T, error) {
	name := typeURL[bytes.LastIndexByte(typeURL, '/')+1:]
	ps.mu.RLock()
	p := ps.byName[string(name)]
	ps.mu.RUnlock()
	if p != nil {
		return p, nil
	}
	var m *schema.Message
	if ps.resolver != nil {
		m = ps.resolver(string(name))
	}
	if m == nil {
		m = ps.schema.Lookup(string(name))
	}
	if m == nil {
		return nil, fmt.Errorf("an Any holds the unknown type %.200q: add the schema that declares it", name)
	}
	p, err := ps.compile(m)
	if err == nil {
		ps.mu.Lock()
		ps.byName[string(name)] = p
		ps.mu.Unlock()
	}
	return p, err
}

type payloadWriter struct {
	from core.Reader
	to   *writer
}

func (ws writers) newPayloadWriter(m *schema.Message) (*payloadWriter, error) {
	var selector core.Selector
	from, err := protobuf.Format.NewReader(selector.Whole(m), ws.Limits.OrDefault())
	return &payloadWriter{from, ws.newWriter(typeOf(m), ws.WriteOptions)}, err
}

func (w *writer) appendAny(dst []byte, v core.Value, t *core.Tree) ([]byte, error) {
	typeURL, payload := w.field(v, anyTypeURL).Bytes(), w.field(v, anyValue).Bytes()
	if len(typeURL) == 0 {
		if len(payload) > 0 {
			return dst, cannotWrite(errNoType)
		}
		return append(dst, "{}"...), nil
	}
	p, err := w.anys.lookup(typeURL)
	if err != nil {
		return dst, cannotWrite(err)
	}
	state := core.Scratch[anyState](t)
	if state.depth == maxAnys {
		return dst, cannotWrite(errAnyDepth)
	}
	if v, err = p.from.Read(t, payload); err != nil {
		wire.Locate(err).Offset = wire.NoOffset // it is one in the payload
		return dst, err
	}
	if dst, err = appendString(append(dst, `{"@type":`...), typeURL); err != nil {
		return dst, err
	}
	state.depth++
	if p.to.form == formObject {
		dst, err = p.to.appendMembers(dst, v, t)
	} else {
		dst, err = p.to.Append(append(dst, `,"value":`...), v, t)
	}
	state.depth--
	return append(dst, '}'), err
}
