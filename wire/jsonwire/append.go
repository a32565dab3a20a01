package jsonwire

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"
)

// AppendString appends s in quotes. It reports false if s is not valid UTF-8.
//
// Besides what JSON demands, it escapes DEL, the C1 controls, U+2028 and
// U+2029, so that the result is safe on a terminal and stays on one line.
func AppendString(dst, s []byte) (_ []byte, ok bool) {
	// Copy first and ask afterwards: nearly every string needs no escape.
	n, start := len(s), len(dst)
	if cap(dst)-start < n+2 {
		dst = slices.Grow(dst, n+2)
	}
	out := dst[start+1 : start+n+2]
	var odd uint64
	switch le := binary.LittleEndian; {
	case hasVector && n <= vectorSize:
		if !copyPlain(&out[0], s) {
			odd = 1
		}
	case 8 <= n && n <= 24: // three words that may overlap
		middle := (n - 8) >> 1
		x, y, z := le.Uint64(s), le.Uint64(s[middle:]), le.Uint64(s[n-8:])
		le.PutUint64(out, x)
		le.PutUint64(out[middle:], y)
		le.PutUint64(out[n-8:], z)
		odd = unprintable(x) | unprintable(y) | unprintable(z)
	case n >= 8:
		for i := 0; i < n-8; i += 8 {
			w := le.Uint64(s[i:])
			le.PutUint64(out[i:], w)
			odd |= unprintable(w)
		}
		w := le.Uint64(s[n-8:])
		le.PutUint64(out[n-8:], w)
		odd |= unprintable(w)
	case n >= 4:
		head, tail := le.Uint32(s), le.Uint32(s[n-4:])
		le.PutUint32(out, head)
		le.PutUint32(out[n-4:], tail)
		odd = unprintable(uint64(head) | uint64(tail)<<32)
	case n > 0:
		out[0], out[n/2], out[n-1] = s[0], s[n/2], s[n-1]
		odd = unprintable(uint64(s[0])|uint64(s[n/2])<<8|uint64(s[n-1])<<16) & 0xffffff
	}
	if odd != 0 {
		return appendEscaped(append(dst, '"'), s)
	}
	dst = dst[:start+n+2]
	dst[start], out[n] = '"', '"'
	return dst, true
}

const vectorSize = 32

// unprintable is [special], and marks DEL too.
func unprintable(w uint64) uint64 { return special(w) | (w+ones)&highs }

// appendEscaped appends s and a closing quote.
func appendEscaped(dst, s []byte) (_ []byte, ok bool) {
	done := 0
	for i := 0; i < len(s); {
		r, n := rune(s[i]), 1
		switch {
		case r < utf8.RuneSelf:
			if r >= ' ' && r != '"' && r != '\\' && r != 0x7f {
				i++
				continue
			}
		case r > 0xc2 && r < 0xe0 && i+1 < len(s) && s[i+1]&0xc0 == 0x80:
			i += 2
			continue
		default:
			if r, n = utf8.DecodeRune(s[i:]); n == 1 {
				return dst, false
			}
			if r > 0x9f && r != '\u2028' && r != '\u2029' {
				i += n
				continue
			}
		}
		dst = appendEscape(append(dst, s[done:i]...), r)
		i += n
		done = i
	}
	return append(append(dst, s[done:]...), '"'), true
}

var shortEscapes = [...]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}

func appendEscape(dst []byte, r rune) []byte {
	if int(r) < len(shortEscapes) && shortEscapes[r] != 0 {
		return append(dst, '\\', shortEscapes[r])
	}
	const digits = "0123456789abcdef"
	return append(dst, '\\', 'u', digits[r>>12], digits[r>>8&15], digits[r>>4&15], digits[r&15])
}

// AppendFloat appends the shortest number that reads back as f, which has the
// given size in bits. What JSON has no number for is one of the strings "NaN",
// "Infinity" and "-Infinity".
func AppendFloat(dst []byte, f float64, bitSize int) []byte {
	small, large := 1e-6, 1e21
	if bitSize == 32 {
		small, large = float64(float32(small)), float64(float32(large))
	}
	switch abs := math.Abs(f); {
	case abs == 0 || small <= abs && abs < large:
		return strconv.AppendFloat(dst, f, 'f', -1, bitSize)
	case math.IsNaN(f):
		return append(dst, `"NaN"`...)
	case math.IsInf(f, 1):
		return append(dst, `"Infinity"`...)
	case math.IsInf(f, -1):
		return append(dst, `"-Infinity"`...)
	}
	dst = strconv.AppendFloat(dst, f, 'e', -1, bitSize)
	if n := len(dst); string(dst[n-3:n-1]) == "-0" { // e-07 is written e-7
		dst = append(dst[:n-2], dst[n-1])
	}
	return dst
}

// AppendHex appends b as a string of lower-case hex digits.
func AppendHex(dst, b []byte) []byte {
	return append(hex.AppendEncode(append(dst, '"'), b), '"')
}

// AppendCompact appends well-formed JSON text without the space between its
// tokens. Strings keep their escapes, and gain those of [AppendString].
func AppendCompact(dst, text []byte) []byte {
	done, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case c == '\\':
			i++
		case c <= ' ' && !inString:
			dst, done = append(dst, text[done:i]...), i+1
		case c == 0x7f || c == 0xc2 || c == 0xe2:
			if r, n := utf8.DecodeRune(text[i:]); r <= 0x9f || r == '\u2028' || r == '\u2029' {
				dst, done = appendEscape(append(dst, text[done:i]...), r), i+n
			}
		}
	}
	return append(dst, text[done:]...)
}
