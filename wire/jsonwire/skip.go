package jsonwire

import (
	"encoding/binary"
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
		s := Skipper{MaxDepth: depth}
		if n, ok := s.Skip(b[i:]); ok && n > 0 {
			return i + n, nil
		}
	}
	return Check(b, i, depth)
}

// A Skipper finds the end of one string, object or array that arrives in parts.
type Skipper struct {
	MaxDepth int
	OneLine  bool // a line break in the value is a fault

	pos, depth int
	inString   bool
}

// Skip returns the size of the value that b starts with, or 0 if b ends first;
// it may then be called with a longer b, and goes on where it stopped. If the
// value is malformed or too deep it returns the offset at which it noticed,
// and false: [Check] will tell the cause.
func (s *Skipper) Skip(b []byte) (size int, ok bool) {
	i, depth, inString := s.pos, s.depth, s.inString
	for i < len(b) {
		if inString {
			if i = stringEnd(b, i); i == len(b) || b[i] == '\\' {
				break
			}
			if b[i] != '"' {
				return i, false
			}
			if i, inString = i+1, false; depth == 0 {
				return i, true
			}
			continue
		}
		switch b[i] {
		case '"':
			inString = true
		case '{', '[':
			// After a value, this is the next line of a stream whose last was cut short.
			if c := before(b, i); depth >= s.MaxDepth || depth > 0 && c != ':' && c != ',' && c != '[' {
				return i, false
			}
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return i + 1, true
			}
		case '\n':
			if s.OneLine {
				return i, false
			}
		case '\'', '/', '#': // brackets and quotes may not be what they seem
			return i, false
		}
		i++
	}
	s.pos, s.depth, s.inString = i, depth, inString
	return 0, true
}

// stringEnd returns the offset of the first closing quote or control from i on;
// failing that, of a backslash that b ends with, or else len(b).
func stringEnd(b []byte, i int) int {
	for i < len(b) {
		if i+8 <= len(b) {
			w := binary.LittleEndian.Uint64(b[i:])
			marks := special(w) &^ w
			if marks == 0 {
				i += 8
				continue
			}
			i += bits.TrailingZeros64(marks) / 8
		}
		switch c := b[i]; {
		case c == '"' || c < ' ' || c == '\\' && i+1 == len(b):
			return i
		case c == '\\' && b[i+1] >= ' ':
			i++
		}
		i++
	}
	return i
}

// before returns the last byte ahead of b[i] that is not space, or 0.
func before(b []byte, i int) byte {
	for i > 0 && isSpace(b[i-1]) {
		i--
	}
	return Peek(b, i-1)
}
