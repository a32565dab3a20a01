// Package utf8scan checks text, with AVX-512 where the CPU has it.
package utf8scan

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
)

// Valid reports whether b is valid UTF-8.
func Valid(b []byte) bool {
	if HasVector {
		return validVector(b)
	}
	return utf8.Valid(b)
}

// ASCII returns the length of the run of ASCII that b starts with.
func ASCII(b []byte) int {
	if HasVector {
		return asciiVector(b)
	}
	return asciiWords(b)
}

func asciiWords(b []byte) int {
	n := 0
	for ; len(b)-n >= 8; n += 8 {
		if high := binary.LittleEndian.Uint64(b[n:]) & 0x8080808080808080; high != 0 {
			return n + bits.TrailingZeros64(high)/8
		}
	}
	for n < len(b) && b[n] < utf8.RuneSelf {
		n++
	}
	return n
}
