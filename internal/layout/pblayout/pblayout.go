// Package pblayout maps a schema to the Protobuf wire format.
package pblayout

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/skimwire/skimwire/schema"
	"github.com/skimwire/skimwire/wire/pbwire"
)

// Check returns the reason why Protobuf cannot carry f, or nil.
func Check(f *schema.Field) error {
	switch t := f.Type; {
	case f.Number < 1 || f.Number > pbwire.MaxNumber:
		return fmt.Errorf("Protobuf's field numbers run from 1 to %d, and this is %d", pbwire.MaxNumber, f.Number)
	case t.Elem != nil && t.Elem.Elem != nil:
		return errors.New("Protobuf has no list directly inside another")
	case t.Leaf().Kind == schema.Dynamic:
		return errors.New("Protobuf needs the field's type")
	}
	return nil
}

// WireType returns the wire type of one value of t. A map's is its entries'.
func WireType(t *schema.Type) pbwire.Type {
	switch {
	case t.Kind == schema.List:
		return WireType(t.Elem)
	case t.Encoding == schema.Group:
		return pbwire.StartGroup
	case t.Base().Size() == 0:
		return pbwire.Bytes
	case t.Encoding != schema.Fixed && t.Kind != schema.Float32 && t.Kind != schema.Float64:
		return pbwire.Varint
	case t.Kind.Size() == 4:
		return pbwire.Fixed32
	}
	return pbwire.Fixed64
}

// Packable reports whether t is a list whose elements may come in one run.
func Packable(t *schema.Type) bool { return t.Kind == schema.List && t.Elem.Base().Size() > 0 }

// Packed reports whether f is written in one run. Only a .proto file can ask
// for anything else.
func Packed(f *schema.Field) bool {
	return Packable(f.Type) && (f.Packed || f.Parent.File.Language != schema.Proto)
}

// Order returns m's fields in the order that protobuf-go writes them:
// extensions, then plain fields, then each oneof, and by number within those.
func Order(m *schema.Message) []*schema.Field {
	class := func(f *schema.Field) int {
		switch {
		case f.Extension:
			return -2
		case f.Oneof == nil:
			return -1
		}
		return f.Oneof.Index
	}
	return slices.SortedFunc(slices.Values(m.Fields), func(a, b *schema.Field) int {
		return cmp.Or(cmp.Compare(class(a), class(b)), cmp.Compare(a.Number, b.Number))
	})
}
