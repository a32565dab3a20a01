package jsonwire

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// Skip is a quicker [Check]. Inside a string, an object or an array it looks
// only for what could make it mistake the end.
func Skip(b []byte, i, depth int) (end int, err error) {
	switch Peek(b, i) {
	case '"':
		if end = stringEnd(b, i+1); Peek(b, end) == '"' {
			return end + 1, nil
		}
	case '{', '[':
		s := Skipper{MaxDepth: depth, pos: i}
		if end, ok := s.Skip(b); ok && end > 0 {
			return end, nil
		}
	}
	return Check(b, i, depth)
}

// stringEnd returns the offset of the first closing quote or control from i on,
// or one that is not before the end of b.
func stringEnd(b []byte, i int) int {
	for ; i < len(b); i++ {
		for ; i+8 < len(b); i += 8 {
			w := binary.LittleEndian.Uint64(b[i:])
			if marks := special(w) &^ w; marks != 0 {
				i += bits.TrailingZeros64(marks) / 8
				break
			}
		}
		if c := b[i]; c == '"' || c < ' ' {
			break
		} else if c == '\\' {
			i++
		}
	}
	return i
}

// A Skipper finds the end of one object or array that arrives in parts.
type Skipper struct {
	MaxDepth int

	pos, depth int
	inString   uint64 // all ones, or 0
}

// Skip returns the size of the value that b starts with, or 0 if b ends first;
// it may then be called with a longer b, and goes on where it stopped. It
// reports false if it notices that the value is malformed or too deep: [Check]
// will tell the cause.
func (s *Skipper) Skip(b []byte) (size int, ok bool) {
	for s.pos < len(b) {
		start := s.pos
		var quotes, inner, outer uint64
		if rest := b[start:]; len(rest) >= blockSize {
			quotes, inner, outer = classify((*[blockSize]byte)(rest))
		} else {
			quotes, inner, outer = classifyEnd(b, len(rest))
		}
		s.pos = min(start+blockSize, len(b))

		// A byte is in a string if the number of quotes up to it is odd, so
		// strings cost no branch unless they have escapes.
		inside := oddPrefixes(quotes) ^ s.inString
		for marks := inner&inside | outer&^inside; marks != 0; marks &= marks - 1 {
			bit := bits.TrailingZeros64(marks) & 63
			i := start + bit
			switch c := b[i]; {
			case c|' ' == '}':
				if s.depth--; s.depth == 0 {
					return i + 1, true
				}
			case c|' ' == '{':
				// After a value, this is the next line of a stream whose last was cut short.
				if s.depth >= s.MaxDepth || s.depth > 0 && !precedesValue(before(b, i)) {
					return 0, false
				}
				s.depth++
			case c == '\\' && i+1 == len(b):
				s.pos, s.inString = i, math.MaxUint64
				return 0, true
			case c == '\\' && b[i+1] >= ' ':
				escaped := uint64(2) << bit
				inside ^= -(quotes & escaped)
				marks = (inner&inside|outer&^inside)&-(escaped<<1) | 1<<bit
				s.pos = max(s.pos, i+2)
			case c != '+': // after a single quote or in a comment, nothing is what it seems
				return 0, false
			}
		}
		s.inString = -(inside >> 63)
	}
	return 0, true
}

// classifyEnd classifies the last n bytes of b, which are less than a block.
func classifyEnd(b []byte, n int) (quotes, inner, outer uint64) {
	if len(b) < blockSize {
		var block [blockSize]byte
		copy(block[blockSize-len(b):], b)
		b = block[:]
	}
	quotes, inner, outer = classify((*[blockSize]byte)(b[len(b)-blockSize:]))
	shift := blockSize - n
	return quotes >> shift, inner >> shift, outer >> shift
}

// oddPrefixes sets each bit at which an odd number of x's bits have been set.
func oddPrefixes(x uint64) uint64 {
	x ^= x << 1
	x ^= x << 2
	x ^= x << 4
	x ^= x << 8
	x ^= x << 16
	return x ^ x<<32
}

func precedesValue(c byte) bool { return c == ':' || c == ',' || c == '[' }

// before returns the last byte ahead of b[i] that is not space, or 0.
func before(b []byte, i int) byte {
	for i > 0 && isSpace(b[i-1]) {
		i--
	}
	return Peek(b, i-1)
}
