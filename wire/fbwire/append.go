package fbwire

import "encoding/binary"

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
	put32(dst, pos, pos-vtable)
	return dst, pos
}

// AppendVector appends a vector of n zero elements of the given size and
// alignment, and returns the position of the first.
func AppendVector(dst []byte, origin, ref, n, size, align int) (_ []byte, first int) {
	dst, pos := reserve(dst, origin-4, ref, 4+n*size, align)
	put32(dst, pos, n)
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
	n := pos - len(dst) + (size+3)&^3
	dst = extend(dst, n)
	switch out := dst[len(dst)-n:]; { // a call to clear takes longer than a small table
	case n > 32 || n < 8:
		clear(out)
	case n >= 16:
		*(*[16]byte)(out), *(*[16]byte)(out[n-16:]) = [16]byte{}, [16]byte{}
	default:
		*(*[8]byte)(out), *(*[8]byte)(out[n-8:]) = [8]byte{}, [8]byte{}
	}
	put32(dst, ref, pos-ref)
	return dst, pos
}

// extend returns dst with n more bytes, which may hold anything.
func extend(dst []byte, n int) []byte {
	if n > cap(dst)-len(dst) {
		return append(dst, make([]byte, n)...)
	}
	return dst[:len(dst)+n]
}

// AppendString appends a string.
func AppendString[S ~string | ~[]byte](dst []byte, ref int, s S) []byte {
	pos, n := len(dst), len(s)
	dst = extend(dst, 8+n&^3)
	put32(dst, ref, pos-ref)
	put32(dst, pos, n)
	put32(dst, len(dst)-4, 0) // the terminator and the padding

	// Copies of a constant size need no call.
	switch out := dst[pos+4 : pos+4+n]; {
	case n > 16:
		copy(out, s)
	case n >= 8:
		copy(out[:8], s[:8])
		copy(out[n-8:][:8], s[n-8:][:8])
	case n >= 4:
		copy(out[:4], s[:4])
		copy(out[n-4:][:4], s[n-4:][:4])
	case n > 0:
		out[0], out[n/2], out[n-1] = s[0], s[n/2], s[n-1]
	}
	return dst
}

func put32(dst []byte, pos, n int) { binary.LittleEndian.PutUint32(dst[pos:pos+4], uint32(n)) }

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
