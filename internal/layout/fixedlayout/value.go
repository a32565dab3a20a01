package fixedlayout

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/skimwire/skimwire/schema"
	"github.com/skimwire/skimwire/wire/fixedwire"
)

// A Length says where the length of a list, a string or bytes comes from.
type Length uint8

// The sources of a length.
const (
	Constant Length = iota // the schema; also for types that have no length
	Prefixed               // the bytes before the string
	Counted                // the field's Count
	Rest                   // what is left of the input
)

// A Value is the arrangement of one type, in one field.
type Value struct {
	Kind   schema.Kind
	Size   int // the least, if it Varies
	Length Length
	Len    int     // a Constant length
	Elem   *Value  // of a list
	Layout *Layout // of a message

	Signed       bool // an integer or enum is in two's complement
	LittleEndian bool // VPP leaves floats in its host's order
	Room         int  // for the text of a string of Constant length; VPP needs a NUL after it
	UTF8         bool

	values int64 // in the smallest value
}

// Varies reports whether v's size depends on the data.
func (v *Value) Varies() bool {
	return v.Length != Constant || v.Elem != nil && v.Elem.Varies() || v.Layout != nil && v.Layout.Varies
}

// Open reports whether v runs to the end of the input.
func (v *Value) Open() bool { return v.Length == Rest || v.Layout != nil && v.Layout.Open }

// Unit returns the size that each one of v's length stands for, at the least.
func (v *Value) Unit() int {
	if v.Elem != nil {
		return v.Elem.Size
	}
	return 1
}

// Leaf returns what remains when lists are stripped from v.
func (v *Value) Leaf() *Value {
	for v.Elem != nil {
		v = v.Elem
	}
	return v
}

// value arranges t, which is f's type or inside it.
func (s *Set) value(f *schema.Field, t *schema.Type) (v *Value, err error) {
	v = &Value{Kind: t.Kind, Size: t.Base().Size(), UTF8: t.UTF8, values: 1}
	integer := t.Base().Signed() || t.Base().Unsigned()
	sequence := t.Kind == schema.List || t.Kind == schema.String || t.Kind == schema.Bytes
	switch {
	case t.Kind == schema.Map:
		return nil, errors.New("it is a map; use a list of messages, with a count")
	case t.Kind == schema.Dynamic:
		return nil, errors.New("its type is not known")
	case f.Width != 0 && !integer && t.Elem == nil:
		return nil, errors.New("only an integer or an enum can have a width")
	case t.Len != 0 && !sequence:
		return nil, errors.New("only a list, a string or bytes can have a size")
	case sequence:
		err = s.sequence(v, f, t)
	case integer:
		err = narrow(v, t, f.Width)
	case t.Kind == schema.MessageKind:
		if l, begun := s.layouts[t.Message]; begun && l == nil {
			return nil, fmt.Errorf("%s would contain itself", t.Message.FullName)
		} else if s.depth >= maxDepth {
			return nil, errTooDeep
		}
		if v.Layout, err = s.Of(t.Message); err == nil {
			v.Size, v.values = v.Layout.Size, v.Layout.values
		}
	default:
		v.LittleEndian = t.Kind == schema.Float64 && isVPP(f.Parent)
	}
	return v, err
}

// narrow gives an integer or an enum its width, if that is not 0.
func narrow(v *Value, t *schema.Type, width int) error {
	v.Signed = t.Base().Signed()
	if width < 0 || width > v.Size {
		return fmt.Errorf("its width is %d, and %v takes 1 to %d bytes", width, t, v.Size)
	}
	if width == 0 || width == v.Size {
		return nil
	}
	// A .proto file cannot declare an enum unsigned, but one byte should hold 255.
	if v.Size = width; t.Enum != nil {
		v.Signed = slices.ContainsFunc(t.Enum.Values, func(e *schema.EnumValue) bool { return e.Number < 0 })
	}
	return nil
}

// sequence arranges a list, a string or bytes.
func (s *Set) sequence(v *Value, f *schema.Field, t *schema.Type) (err error) {
	if t.Elem != nil {
		if v.Elem, err = s.value(f, t.Elem); err != nil {
			return err
		}
		if v.Elem.Size == 0 || v.Elem.Open() {
			return errors.New("its elements take no bytes, or run to the end of the message")
		}
	}
	switch size := int64(t.Len) * int64(v.Unit()); {
	case t.Len < 0 || t.Len > math.MaxInt32 || size > math.MaxInt32:
		return errTooLarge
	case t.Len > 0:
		if v.Len, v.Size, v.Room = t.Len, int(size), t.Len; isVPP(f.Parent) {
			v.Room--
		}
		if v.Elem != nil {
			v.values += int64(t.Len) * v.Elem.values
		}
	case f.Count != nil && t == f.Type:
		v.Length = Counted
	case t.Kind == schema.String:
		v.Length, v.Size = Prefixed, fixedwire.PrefixSize
	case !isVPP(f.Parent):
		return errors.New(`nothing says how long it is; in a .proto file, import "skimwire/fixed.proto" and give it (skimwire.fixed).size or .count`)
	case v.Elem != nil && v.Elem.Varies():
		return errors.New("it has no count, and the size of its elements varies")
	default:
		v.Length = Rest
	}
	return nil
}
