package y3codec

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"reflect"

	"github.com/skimwire/skimwire/internal/y3stream"
	"github.com/skimwire/skimwire/wire"
	"github.com/skimwire/skimwire/wire/y3wire"
)

// ErrNotFound is the cause of [Codec.Unmarshal]'s error if the message has
// nothing under the id.
var ErrNotFound = errors.New("the message has no such id")

// Unmarshal decodes into v, as [Packet.Decode] does, the packet that has the
// given id in the root of msg. It undoes [Codec.Marshal].
func (c Codec) Unmarshal(msg []byte, id int, v any) error {
	if err := errors.Join(c.prepare(), checkID(id)); err != nil {
		return err
	}
	root, err := c.first(msg)
	if err != nil {
		return err
	}
	if root.end < len(msg) {
		return wire.Malformed(root.end, fmt.Errorf("%d bytes follow the message", len(msg)-root.end))
	}
	if shapeOf(root.tag) != node { // the one field of a message that has no header
		root.value = 0
	}
	var found span
	for pos := root.value; pos < len(msg); {
		s, err := next(msg, pos)
		if err != nil {
			return err
		}
		if pos = s.end; s.tag.ID() != id {
			continue
		}
		if found.end != 0 {
			return wire.InField(wire.Mismatch(s.start, wire.ErrRepeatedKey), idName(id))
		}
		found = s
	}
	if found.end == 0 {
		return wire.InField(wire.Mismatch(0, ErrNotFound), idName(id))
	}
	return found.packet(msg, 0, c.Dialect).decodeAny(v, c.Limits.MaxDepth-1)
}

// Decode stores the packet's value in what v points to, which shares no memory
// with the packet afterwards.
//
// Fields that the packet lacks are zeroed, ids that a struct lacks are skipped,
// and an id of the struct's that occurs twice is an error. Slices and pointers
// are made anew. After an error, v may be partly filled.
func (p Packet) Decode(v any) error { return p.decodeAny(v, checkedDepth) }

// checkedDepth is the limit for a packet whose depth was checked when it was made.
const checkedDepth = math.MaxInt

func (p Packet) decodeAny(v any, depth int) error {
	rv := reflect.ValueOf(v)
	if rv.Kind() != reflect.Pointer || rv.IsNil() {
		return fmt.Errorf("y3codec: decoding needs a pointer that is not nil, and has %v", reflect.TypeOf(v))
	}
	pl, err := planOf(rv.Type().Elem())
	if err != nil {
		return err
	}
	return p.decode(pl, rv.Elem(), depth)
}

func (p Packet) decode(pl *plan, v reflect.Value, depth int) error {
	d := decoder{b: p.raw, dialect: p.dialect()}
	return p.locate(d.value(p.span(), pl, v, depth))
}

// locate places a fault inside p in p's message.
func (p Packet) locate(err error) error {
	if err == nil {
		return nil
	}
	return wire.InField(y3stream.Shift(err, p.offset()), idName(p.ID()))
}

type decoder struct {
	b       []byte
	dialect y3wire.Dialect
	text    string // a copy of part of b
	textAt  int
}

// textWindow is how much input neighboring strings share one copy of, and so
// how much a short one can keep alive.
const textWindow = 1024

// string returns a copy of a value that lies after any earlier one.
func (d *decoder) string(s span) string {
	if s.value == s.end {
		return ""
	}
	if s.end > d.textAt+len(d.text) {
		d.text, d.textAt = string(d.b[s.value:max(s.end, s.value+min(textWindow, len(d.b)-s.value))]), s.value
	}
	return d.text[s.value-d.textAt : s.end-d.textAt]
}

func wrongShape(s span, want any) error {
	return wire.Mismatch(s.start, fmt.Errorf("found a %s, but the type is %v", shapeName(s.tag), want))
}

func wrongValue(s span, d y3wire.Dialect, want any) error {
	return wire.Mismatch(s.value, fmt.Errorf("%w: %d bytes are no %v; are the type and the dialect, %v, right?", wire.ErrRange, s.end-s.value, want, d))
}

func (d *decoder) value(s span, p *plan, v reflect.Value, depth int) error {
	switch shape := shapeOf(s.tag); {
	case p.kind < kindStruct && shape == primitive:
		if !d.scalar(s, p.kind, v) {
			return wrongValue(s, d.dialect, p.typ)
		}
		return nil
	case p.kind == kindPointer:
		v.Set(reflect.New(p.elem.typ))
		return d.value(s, p.elem, v.Elem(), depth)
	// A list need not have the slice flag: see [encoder.top].
	case p.kind < kindStruct, !s.tag.IsNode(), p.kind == kindStruct && shape != node:
		return wrongShape(s, p.typ)
	case depth <= 0:
		return wire.Malformed(s.start, wire.ErrTooDeep)
	case p.kind == kindStruct:
		return d.fields(s, p, v, depth-1)
	}
	return d.items(s, p, v, depth-1)
}

// scalar reports whether the value is one of v's type.
func (d *decoder) scalar(s span, k kind, v reflect.Value) bool {
	b := d.b[s.value:s.end]
	switch k {
	case kindString:
		v.SetString(d.string(s))
		return true
	case kindBytes:
		v.SetBytes(append([]byte(nil), b...))
		return true
	case kindByteArray:
		copy(v.Bytes(), b)
		return len(b) == v.Len()
	case kindBool:
		x, ok := d.dialect.ParseBool(b)
		v.SetBool(x)
		return ok
	case kindInt:
		x, ok := d.dialect.ParseInt64(b)
		v.SetInt(x)
		return ok && !v.OverflowInt(x)
	case kindUint32:
		x, ok := d.dialect.ParseUint32(b)
		v.SetUint(uint64(x))
		return ok
	case kindFloat32:
		x, ok := y3wire.ParseFloat32(b)
		setFloat32(v, x)
		return ok
	case kindFloat64:
		x, ok := y3wire.ParseFloat64(b)
		v.SetFloat(x)
		return ok
	}
	x, ok := d.dialect.ParseUint64(b)
	v.SetUint(x)
	return ok && !v.OverflowUint(x)
}

func (d *decoder) fields(s span, p *plan, v reflect.Value, depth int) error {
	missing := p.ids
	for pos := s.value; pos < s.end; {
		child, err := next(d.b[:s.end], pos)
		if err != nil {
			return err
		}
		id := child.tag.ID()
		if pos = child.end; p.byID[id] == 0 {
			continue
		}
		f := &p.fields[p.byID[id]-1]
		if missing&(1<<id) == 0 {
			return wire.InField(wire.Mismatch(child.start, wire.ErrRepeatedKey), f.name)
		}
		missing &^= 1 << id
		if err := d.value(child, f.plan, v.Field(f.index), depth); err != nil {
			return wire.InField(err, f.name)
		}
	}
	for ; missing != 0; missing &= missing - 1 {
		f := &p.fields[p.byID[bits.TrailingZeros64(missing)]-1]
		if f.kind == kindStruct { // as if empty, so that its fields without ids are left alone
			_ = d.fields(span{}, f.plan, v.Field(f.index), depth)
		} else {
			v.Field(f.index).SetZero()
		}
	}
	return nil
}

func (d *decoder) items(s span, p *plan, v reflect.Value, depth int) error {
	b, n := d.b[:s.end], 0
	for pos := s.value; pos < s.end; n++ {
		item, err := next(b, pos)
		if err == nil && item.tag.ID() != 0 {
			err = wire.Mismatch(pos, fmt.Errorf("a list's items have id 0, and this has %s", idName(item.tag.ID())))
		}
		if err != nil {
			return wire.InElement(err, n)
		}
		pos = item.end
	}
	if p.kind == kindSlice {
		v.SetZero()
		v.Grow(n)
		v.SetLen(n)
	} else if n != v.Len() {
		return wire.Mismatch(s.start, fmt.Errorf("found %d items, but the type is %v", n, p.typ))
	}
	for i, pos := 0, s.value; i < n; i++ {
		item, _ := next(b, pos)
		if err := d.value(item, p.elem, v.Index(i), depth); err != nil {
			return wire.InElement(err, i)
		}
		pos = item.end
	}
	return nil
}
