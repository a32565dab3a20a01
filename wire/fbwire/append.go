package fbwire

import (
	"encoding/binary"
	"slices"
)

// Each Append function pads what it appends with zeros to a multiple of four
// bytes, so only wider alignments cost a thought. Those count from an origin:
// the position in dst at which the buffer, or its size prefix, begins.

// AppendHeader starts a buffer, with a file identifier of four bytes or none.
// The ref of the root table is the length that dst had.
func AppendHeader(dst []byte, identifier string) []byte {
	return append(append(dst, 0, 0, 0, 0), identifier...)
}

// AppendVTable appends a vtable, at the position len(dst). Any number of later
// tables may use it.
func AppendVTable[V ~string | ~[]byte](dst []byte, vtable V) []byte {
	dst = append(dst, vtable...)
	if len(vtable)&2 != 0 {
		dst = append(dst, 0, 0)
	}
	return dst
}

// AppendTable appends a table of the given size whose vtable is at the given
// position, and returns its own. Its fields are zero, and the first, which is
// four bytes in, has the given alignment.
func AppendTable(dst []byte, origin, ref, vtable, size, align int) (_ []byte, pos int) {
	dst, pos = reserve(dst, origin-4, ref, size, align)
	binary.LittleEndian.PutUint32(dst[pos:], uint32(pos-vtable))
	return dst, pos
}

// AppendVector appends a vector of n zero elements of the given size and
// alignment, and returns the position of the first.
func AppendVector(dst []byte, origin, ref, n, size, align int) (_ []byte, first int) {
	dst, pos := reserve(dst, origin-4, ref, 4+n*size, align)
	binary.LittleEndian.PutUint32(dst[pos:], uint32(n))
	return dst, pos + 4
}

// AppendStruct appends a zero struct that stands alone, as a union's member
// does, and returns its position.
func AppendStruct(dst []byte, origin, ref, size, align int) (_ []byte, pos int) {
	return reserve(dst, origin, ref, size, align)
}

// reserve appends size zeros at a multiple of align from origin, and points ref to them.
func reserve(dst []byte, origin, ref, size, align int) (_ []byte, pos int) {
	pos = len(dst) + (origin-len(dst))&(align-1)
	dst = append(dst, make([]byte, pos-len(dst)+(size+3)&^3)...)
	binary.LittleEndian.PutUint32(dst[ref:], uint32(pos-ref))
	return dst, pos
}

// AppendString appends a string.
func AppendString[S ~string | ~[]byte](dst []byte, ref int, s S) []byte {
	pos, size := len(dst), 8+len(s)&^3
	dst = slices.Grow(dst, size)[:pos+size]
	binary.LittleEndian.PutUint32(dst[ref:], uint32(pos-ref))
	out := dst[pos:]
	binary.LittleEndian.PutUint32(out, uint32(len(s)))
	binary.LittleEndian.PutUint32(out[size-4:], 0) // the terminator and the padding
	copy(out[4:], s)
	return dst
}

// PutUint stores a little-endian number of 1, 2, 4 or 8 bytes at pos, in a
// table, vector or struct that has been appended.
func PutUint(dst []byte, pos, size int, bits uint64) {
	switch dst = dst[pos:]; size {
	case 1:
		dst[0] = byte(bits)
	case 2:
		binary.LittleEndian.PutUint16(dst, uint16(bits))
	case 4:
		binary.LittleEndian.PutUint32(dst, uint32(bits))
	default:
		binary.LittleEndian.PutUint64(dst, bits)
	}
}
