package jsonwire

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skimwire/skimwire/wire"
)

// Unexpected returns the error for what is at b[i], in place of what was
// wanted, such as "a value". At the end of b it wraps [wire.ErrTruncated].
func Unexpected(b []byte, i int, want string) error {
	if i >= len(b) {
		return wire.Malformed(len(b), fmt.Errorf("%w: the text ends where JSON needs %s", wire.ErrTruncated, want))
	}
	found := token(b[i:])
	return wire.Malformed(i, fmt.Errorf("found %q where JSON needs %s%s", found, want, slip(before(b, i), found)))
}

// token returns the word or the character that b starts with.
func token(b []byte) string {
	b = b[:min(len(b), 32)]
	n := len(b) - len(bytes.TrimLeftFunc(b, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' }))
	if n == 0 {
		_, n = utf8.DecodeRune(b)
	}
	return string(b[:n])
}

// slip returns a clause that names the likely reason for an unexpected token,
// given the byte before it, or nothing.
func slip(prev byte, token string) string {
	switch strings.ToLower(token) {
	case "}", "]":
		if prev == ',' {
			return ": remove the trailing comma"
		}
	case "/", "#":
		return ": JSON has no comments"
	case "'":
		return ": strings take double quotes, not single quotes"
	case "“", "”", "„", "‘", "’":
		return ": strings take straight double quotes, not curly quotes"
	case "nan", "inf", "infinity":
		return `: NaN and the infinities are written as the strings "NaN", "Infinity" and "-Infinity"`
	case "true", "false", "null", "none", "nil", "undefined":
		if prev == 0 || precedesValue(prev) {
			return ": its only words are true, false and null"
		}
	case "\u00a0", "\u200b", "\ufeff":
		return ": remove the invisible character"
	case "`":
		return ": remove any Markdown fence"
	}
	if token == "\x00" || !utf8.ValidString(token) {
		return ": the input is binary, or text that is not UTF-8"
	}
	return ""
}
