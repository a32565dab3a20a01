// Package y3layout maps a schema to Y3.
package y3layout

import (
	"errors"
	"fmt"

	"github.com/skimwire/skimwire/schema"
	"github.com/skimwire/skimwire/wire/y3wire"
)

// Root is the tag that a message is written under. Any is read.
const Root = y3wire.Node | 1

// Check returns the reason why Y3 cannot carry f, or nil.
func Check(f *schema.Field) error {
	switch {
	case f.Number < 0 || f.Number > y3wire.MaxID:
		return fmt.Errorf("Y3's ids end at %d, and this is %d", y3wire.MaxID, f.Number)
	case f.Type.Leaf().Kind == schema.Dynamic:
		return errors.New("Y3 needs the field's type")
	}
	return nil
}

// Flags returns the flags in the tag of a value of t. A map is a list of entries.
func Flags(t *schema.Type) y3wire.Tag {
	switch t.Kind {
	case schema.List, schema.Map:
		return y3wire.Node | y3wire.Slice
	case schema.MessageKind:
		return y3wire.Node
	}
	return 0
}
