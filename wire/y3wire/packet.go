// Package y3wire reads and writes Y3, the format of YoMo, with no schema.
//
// A packet is a [Tag], a length and that many bytes of value. Nothing on the
// wire gives a value's type, or the [Dialect] of its integers.
//
// A Consume function parses the start of its input and returns the number of
// bytes that it used, or a negative number for [ParseError]. A Parse function
// takes a packet's whole value. An Append function writes a whole packet.
package y3wire

import (
	"errors"
	"fmt"
	"math"

	"github.com/skimwire/skimwire/wire"
)

// A Tag is a packet's first byte: an id, and the flags Node and Slice.
type Tag uint8

// The parts of a tag.
const (
	Node  Tag = 0x80 // the value is a run of packets
	Slice Tag = 0x40 // which are a list's items, with id 0
	MaxID     = 0x3f
)

// ID returns t without its flags.
func (t Tag) ID() int { return int(t & MaxID) }

// IsNode reports whether the value is a run of packets.
func (t Tag) IsNode() bool { return t&Node != 0 }

// IsSlice reports whether the value is marked as a list.
func (t Tag) IsSlice() bool { return t&Slice != 0 }

// MaxHeaderSize is the most that a tag and a length take.
const MaxHeaderSize = 6

const (
	errTruncated = -(iota + 1)
	errLength
	errNegative
	errOverflow
)

var parseErrors = [...]error{
	-errTruncated: wire.ErrTruncated,
	-errLength:    fmt.Errorf("%w: the length reaches past the end", wire.ErrTruncated),
	-errNegative:  errors.New("the length is negative"),
	-errOverflow:  errors.New("the length has more than 32 bits"),
}

// ParseError returns the cause that a Consume function's result stands for,
// and nil if it is not negative.
func ParseError(n int) error { return parseErrors[max(-n, 0)] }

// ConsumeHeader parses a tag and a length, which may be padded.
func ConsumeHeader(b []byte) (tag Tag, length, n int) {
	if len(b) > 1 && b[1]&0x40 != 0 {
		return 0, 0, errNegative
	}
	var v uint64
	for n = 1; n < len(b); n++ {
		v = v<<7 | uint64(b[n]&0x7f)
		if v > math.MaxInt32 || n == MaxHeaderSize-1 && b[n] >= 0x80 {
			return 0, 0, errOverflow
		}
		if b[n] < 0x80 {
			return Tag(b[0]), int(v), n + 1
		}
	}
	return 0, 0, errTruncated
}

// ConsumePacket parses a packet, whose value it borrows from b.
func ConsumePacket(b []byte) (tag Tag, value []byte, n int) {
	tag, length, n := ConsumeHeader(b)
	if n < 0 {
		return 0, nil, n
	}
	if length > len(b)-n {
		return 0, nil, errLength
	}
	return tag, b[n : n+length], n + length
}

// AppendHeader appends a tag, and the length of the value that is to follow.
func AppendHeader(dst []byte, tag Tag, length int) []byte {
	if length < 0x40 {
		return append(dst, byte(tag), byte(length))
	}
	return appendPVar(append(dst, byte(tag)), int64(length))
}

// SizeHeader returns the number of bytes that [AppendHeader] appends.
func SizeHeader(length int) int { return 1 + sizePVar(int64(length)) }

// AppendBytes appends a packet whose value is v.
func AppendBytes(dst []byte, tag Tag, v []byte) []byte {
	return append(AppendHeader(dst, tag, len(v)), v...)
}

// AppendString appends a packet whose value is v.
func AppendString(dst []byte, tag Tag, v string) []byte {
	return append(AppendHeader(dst, tag, len(v)), v...)
}

// Begin starts a packet whose length is not yet known. Append its value, and
// then pass start to [End].
func Begin(dst []byte, tag Tag) (_ []byte, start int) { return append(dst, byte(tag), 0), len(dst) + 2 }

// End writes the length of the packet that [Begin] started.
func End(dst []byte, start int) []byte {
	if len(dst)-start >= 0x40 {
		return widen(dst, start)
	}
	dst[start-1] = byte(len(dst) - start)
	return dst
}

// widen moves a value up, to make room for a length of several bytes.
func widen(dst []byte, start int) []byte {
	length := int64(len(dst) - start)
	extra := sizePVar(length) - 1
	dst = append(dst, make([]byte, extra)...)
	copy(dst[start+extra:], dst[start:])
	appendPVar(dst[:start-1], length)
	return dst
}
