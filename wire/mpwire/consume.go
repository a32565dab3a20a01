package mpwire

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/skimwire/skimwire/wire"
)

const (
	errTruncated = -(iota + 1)
	errLength
	errReserved
	errTooDeep
)

var parseErrors = [...]error{
	-errTruncated: wire.ErrTruncated,
	-errLength:    fmt.Errorf("%w: the length reaches past the end", wire.ErrTruncated),
	-errReserved:  errors.New("no value starts with the byte 0xc1"),
	-errTooDeep:   wire.ErrTooDeep,
}

// ParseError returns the cause that a Consume function's result stands for,
// and nil if it is not negative.
func ParseError(n int) error { return parseErrors[max(-n, 0)] }

// A form is what a value's first byte says.
type form struct {
	typ   Type
	size  uint8 // of the head; 0 for the reserved byte
	width uint8 // of the argument that follows the first byte
	arg   int8  // the argument, if none follows
}

var forms = func() (t [256]form) {
	embedded := func(typ Type, first, n int) {
		for i := range n {
			t[first+i] = form{typ: typ, size: 1, arg: int8(i)}
		}
	}
	embedded(Uint, 0, 128)
	embedded(Map, fixMap, 16)
	embedded(Array, fixArray, 16)
	embedded(String, fixStr, 32)
	embedded(Nil, codeNil, 1)
	embedded(Bool, codeBool, 2)
	for c := negative; c < len(t); c++ {
		t[c] = form{typ: Int, size: 1, arg: int8(c)}
	}
	following := func(typ Type, first int, widths ...uint8) {
		for i, width := range widths {
			t[first+i] = form{typ: typ, size: 1 + width, width: width}
		}
	}
	following(Binary, bin8, 1, 2, 4)
	following(Float32, float32c, 4)
	following(Float64, float64c, 8)
	following(Uint, uint8c, 1, 2, 4, 8)
	following(Int, int8c, 1, 2, 4, 8)
	following(String, str8, 1, 2, 4)
	following(Array, array16, 2, 4)
	following(Map, map16, 2, 4)
	for i := range 3 {
		t[ext8+i] = form{typ: Ext, size: 2 + 1<<i, width: 1 << i}
	}
	for i := range 5 {
		t[fixExt1+i] = form{typ: Ext, size: 2, arg: 1 << i}
	}
	return t
}()

// ConsumePartialHead is [ConsumeHead] for input that may end anywhere after
// the head: its length or count is not checked.
func ConsumePartialHead(b []byte) (h Head, n int) {
	if len(b) == 0 {
		return Head{}, errTruncated
	}
	f := forms[b[0]]
	if n = int(f.size); n == 0 {
		return Head{}, errReserved
	} else if n > len(b) {
		return Head{}, errTruncated
	}
	h = Head{Type: f.typ, Arg: uint64(f.arg)}
	if n == 1 {
		return h, 1
	}
	switch f.width {
	case 1:
		h.Arg = uint64(b[1])
	case 2:
		h.Arg = uint64(binary.BigEndian.Uint16(b[1:]))
	case 4:
		h.Arg = uint64(binary.BigEndian.Uint32(b[1:]))
	case 8:
		h.Arg = binary.BigEndian.Uint64(b[1:])
	}
	switch {
	case h.Type == Ext:
		h.ExtType = int8(b[n-1])
	case h.Type == Int && b[1] < 0x80:
		h.Type = Uint
	case h.Type == Int:
		h.Arg |= ^uint64(0) << (8*f.width - 1)
	}
	return h, n
}

// ConsumeHead parses the head of a value. The rest of b is sure to hold its
// payload, or a byte for each of its values.
func ConsumeHead(b []byte) (h Head, n int) {
	h, n = ConsumePartialHead(b)
	if h.Type >= String && h.Payload()+h.Values() > uint64(len(b)-n) {
		return Head{}, errLength
	}
	return h, n
}

// ConsumeValue steps over one value, in which arrays and maps may nest depth deep.
func ConsumeValue(b []byte, depth int) (n int) { return ConsumeValues(b, 1, depth) }

// ConsumeValues is [ConsumeValue] for count values in a row.
func ConsumeValues(b []byte, count, depth int) (n int) {
	// One counter finds the end of any nesting. The depth cannot exceed the
	// number of containers, so it is measured only where there are many.
	pos, containers := uint(0), 0
	for left := uint64(count); left > 0; left-- {
		if pos >= uint(len(b)) {
			return errTruncated
		}
		switch c := b[pos]; {
		case c&0xe0 == fixStr:
			pos += uint(c) - (fixStr - 1)
		case c&0xf0 == fixMap:
			left += 2 * uint64(c&0x0f)
			containers++
			pos++
		case c < fixMap:
			pos++
		case c >= float32c && c < fixExt1:
			pos += uint(forms[c].size)
		default:
			return consumeAny(b, int(pos), left, containers, count, depth)
		}
	}
	if pos > uint(len(b)) {
		return errTruncated
	}
	if containers > depth {
		return measure(b, uint64(count), depth)
	}
	return int(pos)
}

// consumeAny goes on from ConsumeValues, whose loop is quicker for having no calls.
func consumeAny(b []byte, pos int, left uint64, containers, count, depth int) int {
	for ; left > 0; left-- {
		if pos < len(b) && b[pos]&0xe0 == fixStr && int(b[pos]&0x1f) < len(b)-pos {
			pos += 1 + int(b[pos]&0x1f)
			continue
		}
		h, n := ConsumeHead(b[pos:])
		if n < 0 {
			return n
		}
		if pos += n + int(h.Payload()); h.Type >= Array {
			left += h.Values()
			containers++
		}
	}
	if containers > depth {
		return measure(b, uint64(count), depth)
	}
	return pos
}

// measure steps over count values that are known to be whole, minding their depth.
func measure(b []byte, count uint64, depth int) (pos int) {
	for range count {
		h, n := ConsumePartialHead(b[pos:])
		if pos += n + int(h.Payload()); h.Type < Array {
			continue
		}
		if depth <= 0 {
			return errTooDeep
		}
		if n = measure(b[pos:], h.Values(), depth-1); n < 0 {
			return n
		}
		pos += n
	}
	return pos
}
