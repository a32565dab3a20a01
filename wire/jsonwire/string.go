package jsonwire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/skimwire/skimwire/wire"
)

var (
	errLineBreak = fmt.Errorf(`%w: the line ends inside a string (a line break in one is written \n)`, wire.ErrTruncated)
	errEscape    = errors.New(`invalid escape in a string (a backslash is written \\)`)
	errSurrogate = fmt.Errorf("%w: an escape is half of a surrogate pair", wire.ErrUTF8)
	errEncoding  = fmt.Errorf("%w: save the text as UTF-8", wire.ErrUTF8)
)

// ConsumeString checks the string whose opening quote is b[i], and returns what
// is between its quotes. If that has escapes, [AppendUnescaped] undoes them.
func ConsumeString(b []byte, i int) (body []byte, escaped bool, end int, err error) {
	start := i + 1
	if i = plainEnd(b, start); Peek(b, i) == '"' {
		return b[start:i], false, i + 1, nil
	}
	return finishString(b, start, i)
}

// plainEnd passes over whole words of plain ASCII, and returns the offset of
// the first [special] byte, or one near the end of b.
func plainEnd(b []byte, i int) int {
	for ; i+8 <= len(b); i += 8 {
		if marks := special(binary.LittleEndian.Uint64(b[i:])); marks != 0 {
			return i + bits.TrailingZeros64(marks)>>3
		}
	}
	return i
}

func finishString(b []byte, start, i int) (body []byte, escaped bool, end int, err error) {
	for i < len(b) {
		n := 1
		switch c := b[i]; {
		case c >= 0xc2 && c < 0xe0 && Peek(b, i+1)&0xc0 == 0x80:
			n = 2
		case c >= utf8.RuneSelf:
			if !utf8.FullRune(b[i:]) {
				n = len(b) - i
			} else if _, n = utf8.DecodeRune(b[i:]); n == 1 {
				err = errEncoding
			}
		case c == '"':
			return b[start:i], escaped, i + 1, nil
		case c == '\\':
			_, n, err = unescape(b[i:])
			escaped = true
		case c == '\n' || c == '\r':
			err = errLineBreak
		case c < ' ':
			err = fmt.Errorf("control character %q in a string must be escaped", c)
		default:
			n = plainEnd(b, i+1) - i
		}
		if err != nil {
			return nil, false, i, wire.Malformed(i, err)
		}
		i += n
	}
	return nil, false, i, Unexpected(b, i, "a closing quote")
}

// AppendUnescaped appends the text that a body from [ConsumeString] stands for,
// which is never longer.
func AppendUnescaped(dst, body []byte) []byte {
	for {
		i := bytes.IndexByte(body, '\\')
		if i < 0 {
			return append(dst, body...)
		}
		r, n, _ := unescape(body[i:])
		dst, body = utf8.AppendRune(append(dst, body[:i]...), r), body[i+n:]
	}
}

var unescapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// unescape decodes the escape that b starts with. Its size is at least 1.
func unescape(b []byte) (r rune, size int, err error) {
	if c := unescapes[Peek(b, 1)]; c != 0 {
		return rune(c), 2, nil
	}
	if r, err = codeUnit(b); err != nil {
		return utf8.RuneError, 1, err
	}
	if !utf16.IsSurrogate(r) {
		return r, 6, nil
	}
	low, err := codeUnit(b[6:])
	if r = utf16.DecodeRune(r, low); r != utf8.RuneError {
		return r, 12, nil
	}
	if !errors.Is(err, wire.ErrTruncated) {
		err = errSurrogate
	}
	return r, 6, err
}

// codeUnit decodes the \uXXXX that b starts with.
func codeUnit(b []byte) (r rune, err error) {
	for i, c := range b[:min(len(b), 6)] {
		switch {
		case i < 2 && c == `\u`[i]:
		case i >= 2 && isDigit(c):
			r = r<<4 | rune(c-'0')
		case i >= 2 && 'a' <= c|0x20 && c|0x20 <= 'f':
			r = r<<4 | rune(c|0x20-'a'+10)
		default:
			return 0, errEscape
		}
	}
	if len(b) < 6 {
		return 0, wire.ErrTruncated
	}
	return r, nil
}
