//go:build !purego

package jsonwire

import (
	"bytes"

	"golang.org/x/sys/cpu"
)

// The method is Muła and Lemire's, from "Faster Base64 Encoding and Decoding
// Using AVX2 Instructions". A block is 24 bytes, or 32 digits. Its bytes are
// moved 16 at a time, which reaches 4 past it: so each side leaves that many over.

// encodeBlocks encodes some blocks from the start of b into dst, which has
// room for all of b. It returns their number.
func encodeBlocks(dst, b []byte) int {
	if !cpu.X86.HasAVX2 || len(b) < 24+4 {
		return 0
	}
	n := (len(b) - 4) / 24
	encodeVector(&dst[0], &b[0], n)
	return n
}

// decodeBlocks undoes encodeBlocks. It stops at a block that has anything but
// digits of the standard alphabet.
func decodeBlocks(dst, digits []byte) int {
	if !cpu.X86.HasAVX2 || len(digits) < 32+6 {
		return 0
	}
	return decodeVector(&dst[0], &digits[0], (len(digits)-6)/32)
}

//go:noescape
func encodeVector(dst, src *byte, blocks int)

//go:noescape
func decodeVector(dst, src *byte, blocks int) int

// encodeTables are the constants of encodeVector, in the order of their use.
var encodeTables = repeated(
	"\x01\x00\x02\x01\x04\x03\x05\x04\x07\x06\x08\x07\x0a\x09\x0b\x0a", // three bytes to a word
	"\x00\xfc\xc0\x0f", "\x40\x00\x00\x04", // its first and third digit, and their shifts
	"\xf0\x03\x3f\x00", "\x10\x00\x00\x01", // its second and fourth
	"\x33", "\x19", // the last small letter, and the last capital
	"\x41\x47\xfc\xfc\xfc\xfc\xfc\xfc\xfc\xfc\xfc\xfc\xed\xf0\x00\x00", // what makes each kind of digit ASCII
)

// decodeTables are the constants of decodeVector.
var decodeTables = repeated(
	"\x0f",
	"\xa8\xf8\xf8\xf8\xf8\xf8\xf8\xf8\xf8\xf8\xf0\x54\x50\x50\x50\x54", // for a digit's low half, a bit for each high half
	"\x01\x02\x04\x08\x10\x20\x40\x80\x00\x00\x00\x00\x00\x00\x00\x00",
	"/",
	"\x00\x10\x13\x04\xbf\xbf\xb9\xb9", // what gives a digit's value, by its high half; 1 stands for the slash
	"\x40\x01", "\x00\x10\x01\x00",     // join two digits, and then two pairs
	"\x02\x01\x00\x06\x05\x04\x0a\x09\x08\x0e\x0d\x0c\x80\x80\x80\x80",
)

var _, _ = &encodeTables, &decodeTables // only the assembly uses them

func repeated(patterns ...string) (t [8][32]byte) {
	for i, p := range patterns {
		copy(t[i][:], bytes.Repeat([]byte(p), 32))
	}
	return t
}
