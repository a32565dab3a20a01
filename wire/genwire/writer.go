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

// A style is one way of writing a string after a tag.
type style uint8

const (
	protobufText style = 0
	y3Text       style = 2
	msgpackText  style = 0xa0

	unchecked  style = 1    // the string need not be UTF-8
	lengthBits style = 0xe0 // what is added to a short length
)

// longText is copyText for a string of any length.
func (w *writer) longText(dst []byte, tag byte, s string, st style) []byte {
	if st&unchecked == 0 {
		w.check(s)
	}
	switch st &^ unchecked {
	case protobufText:
		dst = pbwire.AppendVarint(append(dst, tag), uint64(len(s)))
	case y3Text:
		dst = y3wire.AppendHeader(dst, y3wire.Tag(tag), len(s))
	case msgpackText:
		return mpwire.AppendString(append(dst, tag), s)
	}
	return append(dst, s...)
}
