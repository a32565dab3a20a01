package flatbuffers

import (
	"github.com/skimwire/skimwire/internal/core"
	"github.com/skimwire/skimwire/internal/layout/fblayout"
	"github.com/skimwire/skimwire/schema"
	"github.com/skimwire/skimwire/wire"
	"github.com/skimwire/skimwire/wire/fbwire"
)

// A walker is the routes as a flat list of the tables on them, each after its
// parent, so that a walk is one loop with no calls.
type walker struct {
	identifier string
	tables     []stop
}

// maxTables bounds the tables that a walker passes through.
const maxTables = 16

// A stop is what to do in one table.
type stop struct {
	strings []leaf
	others  []leaf
	links   []link
}

// A leaf is a field at the end of a route.
type leaf struct {
	slot   int // in the vtable
	out    int // the route's slot
	offset int // into the struct that the slot holds, if it does
	size   int // of all that the slot holds
	typ    *fblayout.Type
}

// A link is a field that leads to another table.
type link struct {
	slot int
	tag  byte // what the slot before must hold, if the table is a union's member
	to   int  // in walker.tables
}

func (format) NewWalker(root *schema.Message, routes []core.Route, lim wire.Limits) core.Walker {
	w := &walker{identifier: fblayout.Identifier(root)}
	if !w.addTable(make(fblayout.Layouts).Of(root), routes, lim.MaxDepth) {
		return nil
	}
	return w
}

// addTable adds a stop, and those under it. It reports whether a walker can
// take the routes.
func (w *walker) addTable(r *fblayout.Record, routes []core.Route, depth int) bool {
	if depth <= 0 || len(w.tables) == maxTables {
		return false
	}
	var s stop
	index := len(w.tables)
	w.tables = append(w.tables, s)
	for _, route := range routes {
		f := r.Fields[route.Field.Index]
		switch t := f.Layout; t.Form {
		case fblayout.String:
			s.strings = append(s.strings, leaf{slot: f.Slot, out: route.Slot, typ: t})
		case fblayout.Table:
			s.links = append(s.links, link{slot: f.Slot, to: len(w.tables)})
			if !w.addTable(t.Record, route.Next, depth-1) {
				return false
			}
		case fblayout.Union:
			for _, next := range route.Next {
				member := t.Record.Fields[next.Field.Index]
				s.links = append(s.links, link{slot: f.Slot, tag: byte(member.Slot), to: len(w.tables)})
				if member.Layout.Form != fblayout.Table || !w.addTable(member.Layout.Record, next.Next, depth-1) {
					return false
				}
			}
		default:
			s.addLeaves(leaf{slot: f.Slot, size: t.Size, typ: t}, route)
		}
	}
	w.tables[index] = s
	return true
}

// addLeaves adds l or, if it is a struct, the ends of the route inside it.
func (s *stop) addLeaves(l leaf, route core.Route) {
	if l.typ.Form != fblayout.Struct {
		l.out = route.Slot
		s.others = append(s.others, l)
	}
	for _, next := range route.Next {
		f := l.typ.Record.Fields[next.Field.Index]
		s.addLeaves(leaf{slot: l.slot, offset: l.offset + f.Offset, size: l.size, typ: f.Layout}, next)
	}
}

func (w *walker) Walk(slots []core.Value, b []byte) (filled uint64, ok bool) {
	if len(b) < 8 || w.identifier != "" && string(b[4:8]) != w.identifier && looksLikeIdentifier(b[4:8]) {
		return 0, false
	}
	var places [maxTables]int32 // of the tables; 0 for one that is absent
	places[0] = int32(fbwire.Follow(b, 0))
	for i := range w.tables {
		s, pos := &w.tables[i], int(places[i%maxTables])
		if pos == 0 {
			continue
		}
		vt := fbwire.VTableAt(b, fbwire.FindVTable(b, pos))
		if vt == nil {
			return 0, false
		}
		for _, l := range s.links {
			offset := vt.Offset(l.slot)
			if offset == 0 {
				continue
			}
			if l.tag != 0 {
				at := vt.Offset(l.slot - 1)
				if uint(pos+at) >= uint(len(b)) || uint(pos+offset) > uint(len(b)-4) {
					return 0, false
				}
				if at == 0 || b[pos+at] != l.tag {
					continue
				}
			}
			places[l.to%maxTables] = int32(fbwire.Follow(b, pos+offset))
		}
		for j := range s.strings {
			l := &s.strings[j]
			if offset := vt.Offset(l.slot); offset != 0 {
				text := fbwire.String(b, fbwire.Follow(b, pos+offset))
				if text == nil || !wire.ValidUTF8(text) {
					return 0, false
				}
				slots[l.out] = core.Blob(core.String, text)
				filled |= 1 << (l.out & 63)
			}
		}
		for j := range s.others {
			l := &s.others[j]
			if offset := vt.Offset(l.slot); offset != 0 {
				if slots[l.out], ok = l.read(b, pos+offset); !ok {
					return 0, false
				}
				filled |= 1 << (l.out & 63)
			}
		}
	}
	return filled, true
}

// read returns the leaf's value, given the position of what its slot holds.
func (l *leaf) read(b []byte, pos int) (core.Value, bool) {
	if pos < 0 || pos > len(b)-l.size {
		return core.Value{}, false
	}
	switch pos += l.offset; l.typ.Form {
	case fblayout.Scalar:
		return scalar(b, pos, l.typ.Type)
	case fblayout.ByteArray:
		return core.Blob(core.Bytes, b[pos:pos+l.typ.Size]), true
	}
	pos = fbwire.Follow(b, pos)
	n := fbwire.VectorLen(b, pos, 1)
	if n < 0 {
		return core.Value{}, false
	}
	return core.Blob(core.Bytes, b[pos+4:pos+4+n]), true
}
