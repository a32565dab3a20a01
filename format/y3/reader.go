package y3

import (
	"fmt"

	"github.com/skimwire/skimwire/internal/core"
	"github.com/skimwire/skimwire/internal/layout/y3layout"
	"github.com/skimwire/skimwire/schema"
	"github.com/skimwire/skimwire/wire"
	"github.com/skimwire/skimwire/wire/y3wire"
)

// A table is a selection, compiled for the reader.
type table struct {
	sel  *core.Selection
	byID [y3wire.MaxID + 1]*field
}

type field struct {
	*core.Want
	scalar scalar
	sub    *table // for messages, or a map's entries
	opaque bool   // bytes that may be a node's contents too
}

type reader struct {
	root  *table
	depth int
}

func (f format) NewReader(sel *core.Selection, lim wire.Limits) (core.Reader, error) {
	if sel.Message == nil {
		return nil, core.NeedSchema(f)
	}
	root, err := f.compile(sel, make(map[*core.Selection]*table))
	return &reader{root, lim.MaxDepth}, err
}

func (f format) compile(sel *core.Selection, done map[*core.Selection]*table) (_ *table, err error) {
	if t := done[sel]; t != nil {
		return t, nil
	}
	t := &table{sel: sel}
	done[sel] = t
	for i := range sel.Wants {
		w := &sel.Wants[i]
		if reason := y3layout.Check(w.Field); reason != nil {
			if err := sel.CannotRead(w, reason); err != nil {
				return nil, err
			}
			continue
		}
		leaf := w.Type.Leaf()
		c := &field{Want: w, scalar: scalarOf(f.dialect, leaf), opaque: leaf.Kind == schema.Bytes && core.Improvised(sel.Message)}
		t.byID[w.Number] = c
		sub := w.Sub
		if w.Type.Kind == schema.Map {
			sub = sel.EntrySelection(w)
		}
		if w.Action == core.Read && sub != nil {
			if c.sub, err = f.compile(sub, done); err != nil {
				return nil, err
			}
		}
	}
	return t, nil
}

func isMessage(tag y3wire.Tag) bool { return tag&(y3wire.Node|y3wire.Slice) == y3wire.Node }

// rootValue returns where the fields of the one packet in msg start.
func rootValue(msg []byte) (int, error) {
	tag, value, n := y3wire.ConsumePacket(msg)
	switch {
	case n < 0:
		return 0, wire.Malformed(0, y3wire.ParseError(n))
	case n < len(msg):
		return 0, wire.Malformed(n, fmt.Errorf("%d bytes follow the message", len(msg)-n))
	case !isMessage(tag):
		return 0, nil
	}
	return n - len(value), nil
}

func (r *reader) Read(t *core.Tree, msg []byte) (core.Value, error) {
	pos, err := rootValue(msg)
	if err != nil {
		return core.Value{}, err
	}
	return readMessage(t, r.root, msg, pos, r.depth)
}

// A packet is the place of one packet in a message.
type packet struct {
	tag               y3wire.Tag
	start, value, end int
}

// next returns the packet at b[pos:].
func next(b []byte, pos int) (packet, error) {
	if rest := b[pos:]; len(rest) > 1 && rest[1] < 0x40 && int(rest[1]) <= len(rest)-2 {
		return packet{y3wire.Tag(rest[0]), pos, pos + 2, pos + 2 + int(rest[1])}, nil
	}
	tag, value, n := y3wire.ConsumePacket(b[pos:])
	if n < 0 {
		return packet{}, wire.Malformed(pos, y3wire.ParseError(n))
	}
	return packet{tag, pos, pos + n - len(value), pos + n}, nil
}

func idName(id int) string { return fmt.Sprintf("0x%02x", id) }

// readMessage reads the fields in b[pos:].
func readMessage(t *core.Tree, tbl *table, b []byte, pos, depth int) (core.Value, error) {
	if depth <= 0 {
		return core.Value{}, wire.Malformed(pos, wire.ErrTooDeep)
	}
	var rec core.Record
	rec.Open(t, tbl.sel)
	start, unknown := pos, uint64(0)
	for pos < len(b) && !rec.Done() {
		id := y3wire.Tag(b[pos]).ID()
		f := tbl.byID[id]
		p, err := next(b, pos)
		switch {
		case err != nil:
		case f != nil && f.Action == core.Read:
			first, repeated := rec.Claim(f.Want, pos)
			if repeated != nil {
				return core.Value{}, repeated
			}
			if first {
				var v core.Value
				v, err = f.read(t, f.Type, b, p, depth-1)
				rec.Add(f.Want, v)
			}
		case f != nil:
			rec.Other(f.Want, b[pos:p.end])
		case !rec.Other(nil, b[pos:p.end]):
			err = wire.Mismatch(pos, wire.ErrUnknownField)
		case tbl.sel.Strict && id != 0 && unknown&(1<<id) != 0: // id 0 is a list's items, and untagged fields
			err = wire.Mismatch(pos, wire.ErrRepeatedKey)
		case tbl.sel.Strict:
			unknown |= 1 << id
			err = check(b, p, depth-1)
		}
		if err != nil {
			if f == nil {
				return core.Value{}, wire.InField(err, idName(id))
			}
			return core.Value{}, wire.InField(err, f.Name)
		}
		pos = p.end
	}
	return rec.Close(start)
}

// check checks a packet of unknown type.
func check(b []byte, p packet, depth int) error {
	if !p.tag.IsNode() {
		return nil
	}
	if depth <= 0 {
		return wire.Malformed(p.start, wire.ErrTooDeep)
	}
	for pos := p.value; pos < p.end; {
		child, err := next(b[:p.end], pos)
		if err == nil {
			err = check(b, child, depth-1)
		}
		if err != nil {
			return wire.InField(err, idName(y3wire.Tag(b[pos]).ID()))
		}
		pos = child.end
	}
	return nil
}

// fits reports whether a packet can hold a value of type t. A list need not
// have the slice flag: the reference leaves it off a top-level list of structs.
func fits(tag y3wire.Tag, t *schema.Type) bool {
	return tag&(y3wire.Node|y3wire.Slice) == y3layout.Flags(t) || t.Elem != nil && tag.IsNode()
}

func describeTag(tag y3wire.Tag) string {
	switch {
	case tag.IsSlice():
		return "slice"
	case tag.IsNode():
		return "node"
	}
	return "primitive"
}

// read reads p as typ, which is f's type or lies inside it.
func (f *field) read(t *core.Tree, typ *schema.Type, b []byte, p packet, depth int) (core.Value, error) {
	b = b[:p.end]
	switch {
	case !fits(p.tag, typ) && !(f.opaque && typ.Elem == nil):
		return core.Value{}, wire.Mismatch(p.start, fmt.Errorf("found a %s, but the type is %v", describeTag(p.tag), typ))
	case typ.Kind == schema.MessageKind:
		return readMessage(t, f.sub, b, p.value, depth)
	case typ.Elem == nil:
		v, ok := f.scalar.parse(b[p.value:])
		if !ok {
			return v, wire.Mismatch(p.value, f.scalar.fault(b[p.value:]))
		}
		return v, nil
	case depth <= 0:
		return core.Value{}, wire.Malformed(p.start, wire.ErrTooDeep)
	}
	mark := len(t.Stack)
	for i, pos := 0, p.value; pos < len(b); i++ {
		item, err := next(b, pos)
		if err == nil {
			err = f.pushItem(t, typ, b, item, depth-1)
		}
		if err != nil {
			return core.Value{}, wire.InElement(err, i)
		}
		pos = item.end
	}
	if typ.Kind == schema.List {
		return t.Pop(core.List, mark), nil
	}
	m, repeated := t.PopMap(mark, false)
	if repeated && f.sub.sel.Unique {
		return m, wire.Mismatch(p.start, wire.ErrRepeatedKey)
	}
	return m, nil
}

var entryType = &schema.Type{Kind: schema.MessageKind, Message: &schema.Message{Decl: schema.Decl{FullName: "map entry"}}}

// pushItem pushes an element of a list, or an entry of a map.
func (f *field) pushItem(t *core.Tree, typ *schema.Type, b []byte, item packet, depth int) error {
	if item.tag.ID() != 0 {
		return wire.Mismatch(item.start, fmt.Errorf("a list's items have id 0, and this has %s", idName(item.tag.ID())))
	}
	if typ.Kind == schema.List {
		v, err := f.read(t, typ.Elem, b, item, depth)
		t.Push(v)
		return err
	}
	entry, err := f.read(t, entryType, b, item, depth)
	t.PushEntry(entry, typ)
	return err
}
