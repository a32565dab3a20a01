package jsonwire

import (
	"github.com/skimwire/skimwire/wire"
)

// Peek returns the byte at b[i], or 0 at the end of b.
func Peek(b []byte, i int) byte {
	if uint(i) < uint(len(b)) {
		return b[i]
	}
	return 0
}

// SkipSpace returns the offset of the first byte from i on that is not space.
func SkipSpace(b []byte, i int) int {
	for uint(i) < uint(len(b)) && isSpace(b[i]) {
		i++
	}
	return i
}

func isSpace(c byte) bool {
	return c <= ' ' && uint64(1<<' '|1<<'\t'|1<<'\n'|1<<'\r')>>(c&63)&1 != 0
}

// First enters the object or array that opens at b[i]. It returns the offset
// of the first item and true, or else the offset after the closing bracket.
func First(b []byte, i int) (next int, more bool) {
	next = SkipSpace(b, i+1)
	if next < len(b) && b[next] == b[i]+('}'-'{') {
		return next + 1, false
	}
	return next, true
}

// Next is [First] for the item after the one that ends at i. The closing
// bracket is '}' or ']'.
func Next(b []byte, i int, closing byte) (next int, more bool, err error) {
	i = SkipSpace(b, i)
	switch Peek(b, i) {
	case ',':
		return SkipSpace(b, i+1), true, nil
	case closing:
		return i + 1, false, nil
	}
	return i, false, Unexpected(b, i, "a comma or "+string(closing))
}

// ConsumeKey is [ConsumeString] for a member's key. It goes on to the value.
func ConsumeKey(b []byte, i int) (body []byte, escaped bool, next int, err error) {
	if Peek(b, i) != '"' {
		return nil, false, i, Unexpected(b, i, "a key in double quotes")
	}
	if end := plainEnd(b, i+1); end+2 < len(b) && string(b[end:end+2]) == `":` {
		return b[i+1 : end], false, SkipSpace(b, end+2), nil
	}
	if body, escaped, i, err = ConsumeString(b, i); err != nil {
		return nil, false, i, err
	}
	if i = SkipSpace(b, i); Peek(b, i) != ':' {
		return nil, false, i, Unexpected(b, i, "a colon")
	}
	return body, escaped, SkipSpace(b, i+1), nil
}

// Check checks the whole of the value at b[i], in which objects and arrays may
// nest to the given depth, and returns its end. Keys may repeat.
func Check(b []byte, i, depth int) (end int, err error) {
	var word string
	switch Peek(b, i) {
	case '"':
		_, _, end, err = ConsumeString(b, i)
		return end, err
	case '{', '[':
		return checkItems(b, i, depth)
	case 't':
		word = "true"
	case 'f':
		word = "false"
	case 'n':
		word = "null"
	default:
		return ConsumeNumber(b, i)
	}
	if end = min(i+len(word), len(b)); string(b[i:end]) == word {
		return end, nil
	}
	if string(b[i:end]) == word[:end-i] {
		return i, Unexpected(b, end, "the rest of "+word)
	}
	return i, Unexpected(b, i, "a value")
}

func checkItems(b []byte, i, depth int) (_ int, err error) {
	if depth <= 0 {
		return i, wire.Malformed(i, wire.ErrTooDeep)
	}
	closing := b[i] + ('}' - '{')
	i, more := First(b, i)
	for more && err == nil {
		if closing == '}' {
			if _, _, i, err = ConsumeKey(b, i); err != nil {
				break
			}
		}
		if i, err = Check(b, i, depth-1); err == nil {
			i, more, err = Next(b, i, closing)
		}
	}
	return i, err
}
