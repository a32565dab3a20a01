package genwire

import (
	"cmp"

	"github.com/skimwire/skimwire/wire"
	"github.com/skimwire/skimwire/wire/mpwire"
	"github.com/skimwire/skimwire/wire/pbwire"
	"github.com/skimwire/skimwire/wire/y3wire"
)

// A writer is what the writers of all formats hold. Writing never stops for a
// fault, or says where it is: it only notes that there is one, and the
// message's CheckFields method then finds it.
type writer struct {
	failed bool
	depth  int
	cause  error // of a fault that is particular to the format
}

// Fail notes a fault that CheckFields will find.
func (w *writer) Fail() { w.failed = true }

// Failed reports whether there was a fault.
func (w *writer) Failed() bool { return w.failed }

// Explain returns the error for a fault, given what CheckFields found.
func (w *writer) Explain(found error) error { return cmp.Or(found, w.cause) }

func (w *writer) refuse(err error) {
	if !w.failed {
		w.failed, w.cause = true, err
	}
}

// Enter reports whether a message that can contain itself is to be written,
// which stops a cycle of pointers. If so, call Leave after it.
func (w *writer) Enter() bool {
	w.depth++
	w.failed = w.failed || w.depth > wire.DefaultMaxDepth
	return !w.failed
}

// Leave undoes Enter.
func (w *writer) Leave() { w.depth-- }

// ValidString reports whether s is UTF-8.
func ValidString(s string) bool { return wire.ValidUTF8(asBytes(s)) }

func (w *writer) check(s string) {
	if !ValidString(s) {
		w.failed = true
	}
}

// A style is one way of writing a string after a tag. Its low byte is the tag,
// and the next is what is added to a short length.
type style uint32

const (
	protobufText style = 0
	y3Text       style = 1 << 16
	msgpackText  style = 0xa0 << 8

	unchecked style = 1 << 17 // the string need not be UTF-8
)

// putAnyText is putText with no short cut. In both, dst comes first, as it
// then stays in the same registers from one call to the next.
func putAnyText(dst []byte, w *writer, st style, s string) []byte {
	if st&unchecked == 0 {
		w.check(s)
	}
	switch tag := byte(st); st &^ (unchecked | 0xff) {
	case protobufText:
		dst = pbwire.AppendVarint(append(dst, tag), uint64(len(s)))
	case y3Text:
		dst = y3wire.AppendHeader(dst, y3wire.Tag(tag), len(s))
	case msgpackText:
		return mpwire.AppendString(append(dst, tag), s)
	}
	return append(dst, s...)
}
