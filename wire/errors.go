// Package wire holds the errors and limits that every format shares.
// The packages below it read and write each format's bytes, with no schema.
package wire

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Causes that a [SyntaxError] or a [MismatchError] may wrap.
var (
	ErrTruncated    = errors.New("truncated")
	ErrTooDeep      = errors.New("nested deeper than the limit")
	ErrTooLarge     = errors.New("larger than the limit")
	ErrUTF8         = errors.New("string is not valid UTF-8")
	ErrRange        = errors.New("value does not fit its type")
	ErrIndex        = errors.New("index is out of range")
	ErrRepeatedKey  = errors.New("key occurs more than once")
	ErrRequired     = errors.New("required field is missing")
	ErrUnknownField = errors.New("field is not in the schema")
	ErrUnsupported  = errors.New("the format cannot carry it")
)

// NoOffset is the offset of a fault that has no place in the input, such as
// one found while writing.
const NoOffset = -1

// A Location is the place of a fault in a message.
type Location struct {
	Offset int64  // from the message's first byte, or NoOffset
	Path   string // such as "goods[2].name"; empty for the message itself
}

// A SyntaxError reports bytes that are not well formed, or that break a limit.
type SyntaxError struct {
	Location
	Err error
}

func (e *SyntaxError) Error() string { return e.describe(e.Err) }
func (e *SyntaxError) Unwrap() error { return e.Err }

// A MismatchError reports well-formed data that does not fit its schema, or
// the format that it is written to.
type MismatchError struct {
	Location
	Err error
}

func (e *MismatchError) Error() string { return e.describe(e.Err) }
func (e *MismatchError) Unwrap() error { return e.Err }

// Malformed returns a [SyntaxError] at the given offset.
func Malformed(offset int, cause error) error {
	return &SyntaxError{Location{Offset: int64(offset)}, cause}
}

// Mismatch returns a [MismatchError] at the given offset.
func Mismatch(offset int, cause error) error {
	return &MismatchError{Location{Offset: int64(offset)}, cause}
}

// Locate returns the location in err's chain, or nil. Decoders fill it in as
// the error travels outward, so that success pays nothing for it.
func Locate(err error) *Location {
	if e, ok := errors.AsType[*SyntaxError](err); ok {
		return &e.Location
	}
	if e, ok := errors.AsType[*MismatchError](err); ok {
		return &e.Location
	}
	return nil
}

// InField records that err arose inside the named field, and returns it.
func InField(err error, name string) error {
	if l := Locate(err); l != nil {
		if l.Path != "" && l.Path[0] != '[' {
			name += "."
		}
		l.Path = name + l.Path
	}
	return err
}

// InElement records that err arose inside a list's i'th element, and returns it.
func InElement(err error, i int) error {
	return InField(err, "["+strconv.Itoa(i)+"]")
}

// Shift records that err arose in bytes that begin at the given offset of an
// enclosing message, and returns it.
func Shift(err error, offset int) error {
	if l := Locate(err); l != nil && l.Offset != NoOffset {
		l.Offset += int64(offset)
	}
	return err
}

func (l *Location) describe(cause error) string {
	var b strings.Builder
	if l.Offset != NoOffset {
		fmt.Fprintf(&b, "byte %d: ", l.Offset)
	}
	if path := l.Path; path != "" {
		const shown = 60 // at each end: a path may be a thousand levels deep
		if len(path) > 2*shown {
			path = strings.ToValidUTF8(path[:shown]+"…"+path[len(path)-shown:], "")
		}
		// Keys come from the input, and must not reach a terminal as controls.
		if strings.ContainsFunc(path, func(r rune) bool { return !strconv.IsPrint(r) }) {
			path = strconv.Quote(path)
		}
		fmt.Fprintf(&b, "field %s: ", path)
	}
	return b.String() + cause.Error()
}
