// Package y3codec reads and writes Y3, the format of YoMo, with no schema. It
// replaces github.com/yomorun/y3-codec-golang and github.com/yomorun/y3.
//
// Start from [PVar] or [NVar], whichever the other end speaks:
//
//   - [Codec.Marshal] and [Codec.Unmarshal] handle Go values.
//   - A [Builder] assembles packets by hand, and a [Packet] reads them as a tree.
//   - [Codec.Observe], [Values] and [Codec.Watch] deliver chosen values from a
//     stream as they arrive, and discard the rest.
//
// # Structs
//
// Each exported field needs a tag that gives its id in hex, from 0x00 to 0x3f,
// or "-" to leave it out. Text after a comma is ignored.
//
//	type Reading struct {
//		Noise float32  `y3:"0x11"`
//		Place *string  `y3:"0x12"`
//		Cache []string `y3:"-"`
//	}
//
// A field is a bool, an integer, a float, a string, a struct, or a slice of,
// array of or pointer to one of these. Slices and arrays of bytes are
// primitives, and the others lists. A field is left out if it is a nil
// pointer, an empty string, empty bytes, or a struct that wrote nothing.
//
// # Errors
//
// Bad bytes give a [*wire.SyntaxError], and bytes that do not fit their Go type
// a [*wire.MismatchError]; both hold the offset and the field.
package y3codec

import (
	"errors"
	"fmt"

	"github.com/skimwire/skimwire/wire"
	"github.com/skimwire/skimwire/wire/y3wire"
)

// A Codec is a dialect and limits. It is safe to share between goroutines.
type Codec struct {
	// Dialect has no default: the wrong one gives wrong integers and no error.
	Dialect y3wire.Dialect
	Limits  wire.Limits
}

var (
	// PVar is the codec of y3-codec-golang, and of YoMo up to v1.3.
	PVar = Codec{Dialect: y3wire.PVar}
	// NVar is the codec of yomorun/y3, and of YoMo from v1.5.
	NVar = Codec{Dialect: y3wire.NVar}
)

var errDialect = errors.New("y3codec: the codec has no dialect: start from PVar or NVar")

// prepare checks c, and fills in its limits.
func (c *Codec) prepare() error {
	if c.Limits = c.Limits.OrDefault(); c.Dialect != y3wire.PVar && c.Dialect != y3wire.NVar {
		return errDialect
	}
	return nil
}

func checkID(id int) error {
	if id < 0 || id > y3wire.MaxID {
		return fmt.Errorf("y3codec: id %#x is not from 0 to %#x", id, y3wire.MaxID)
	}
	return nil
}

// The flags of each shape of packet.
const (
	primitive y3wire.Tag = 0
	node                 = y3wire.Node
	list                 = y3wire.Node | y3wire.Slice
)

func shapeOf(tag y3wire.Tag) y3wire.Tag { return tag & list }
