// Package fixedwire reads and writes the parts of packed, big-endian records,
// with no schema. A width is a number of bytes, from 1 to 8.
package fixedwire

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/skimwire/skimwire/wire"
)

// Uint returns the unsigned integer that fills b.
func Uint(b []byte) (v uint64) {
	switch len(b) {
	case 2:
		return uint64(binary.BigEndian.Uint16(b))
	case 4:
		return uint64(binary.BigEndian.Uint32(b))
	case 8:
		return binary.BigEndian.Uint64(b)
	}
	for _, c := range b {
		v = v<<8 | uint64(c)
	}
	return v
}

// Int returns the two's complement integer that fills b.
func Int(b []byte) int64 { return extend(int64(Uint(b)), len(b)) }

// extend fills v above the width with the sign.
func extend(v int64, width int) int64 {
	shift := uint(64-8*width) & 63
	return v << shift >> shift
}

// FitsUint reports whether the width holds v.
func FitsUint(v uint64, width int) bool { return v>>(8*width) == 0 }

// FitsInt reports whether the width holds v.
func FitsInt(v int64, width int) bool { return extend(v, width) == v }

// AppendUint appends the low bytes of v, which may be a signed integer's bits.
func AppendUint(dst []byte, v uint64, width int) []byte {
	var b [8]byte
	binary.BigEndian.PutUint64(b[:], v)
	return append(dst, b[8-width:]...)
}

// AppendZeros appends n zero bytes.
func AppendZeros(dst []byte, n int) []byte {
	for ; n > len(zeros); n -= len(zeros) {
		dst = append(dst, zeros[:]...)
	}
	return append(dst, zeros[:n]...)
}

var zeros [256]byte

// Text returns the text in a string of fixed size: what is before its first NUL.
func Text(b []byte) []byte {
	if i := bytes.IndexByte(b, 0); i >= 0 {
		return b[:i]
	}
	return b
}

// AppendText appends a string of fixed size, filled up with NULs. The text may
// have at most room bytes, which is size or less, and no NUL. An error wraps
// [wire.ErrRange].
func AppendText[S string | []byte](dst []byte, text S, size, room int) ([]byte, error) {
	if len(text) > room {
		return dst, fmt.Errorf("%w: the text has %d bytes, and there is room for %d", wire.ErrRange, len(text), room)
	}
	out := append(dst, text...)
	if bytes.IndexByte(out[len(dst):], 0) >= 0 {
		return dst, fmt.Errorf("%w: the text has a NUL, which would end it", wire.ErrRange)
	}
	return AppendZeros(out, size-len(text)), nil
}

// PrefixSize is the size of the length that comes before a string of varying size.
const PrefixSize = 4

// ConsumeString parses a length and that many bytes, which it borrows from b.
// It returns the number of bytes that it used, or -1 if b is too short.
func ConsumeString(b []byte) (v []byte, n int) {
	if len(b) < PrefixSize {
		return nil, -1
	}
	length := binary.BigEndian.Uint32(b)
	if length > math.MaxInt32 || int(length) > len(b)-PrefixSize {
		return nil, -1
	}
	n = PrefixSize + int(length)
	return b[PrefixSize:n], n
}

// AppendString appends a string of varying size, which must be under 2 GiB.
func AppendString[S string | []byte](dst []byte, v S) []byte {
	return append(binary.BigEndian.AppendUint32(dst, uint32(len(v))), v...)
}
