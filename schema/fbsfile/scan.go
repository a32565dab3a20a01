package fbsfile

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/skimwire/skimwire/schema"
)

type tokenKind uint8

const (
	endOfFile tokenKind = iota
	word                // a name, dots and all, or a number
	quoted              // text is what the string stands for
	symbol
)

type token struct {
	kind   tokenKind
	text   string
	pos    schema.Position
	above  string // the comment on the lines just above
	beside string // the comment that ends the line of the token before
}

func (t token) errorf(format string, args ...any) error { return schema.Errorf(t.pos, format, args...) }

func (t token) String() string {
	if t.kind == endOfFile {
		return "the end of the file"
	}
	return strconv.Quote(t.text)
}

// A scanner cuts text into tokens.
type scanner struct {
	rest    string
	pos     schema.Position
	started bool // a token has been returned
}

func newScanner(path, text string) scanner {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	return scanner{rest: text, pos: schema.Position{File: path, Line: 1, Column: 1}}
}

// take consumes n bytes.
func (s *scanner) take(n int) string {
	text := s.rest[:n]
	s.rest = s.rest[n:]
	for _, r := range text {
		if s.pos.Column++; r == '\n' {
			s.pos.Line, s.pos.Column = s.pos.Line+1, 1
		}
	}
	return text
}

func (s *scanner) next() (t token, err error) {
	if t.beside, t.above, err = s.comments(); err != nil {
		return t, err
	}
	t.pos, s.started = s.pos, true
	if s.rest == "" {
		return t, nil
	}
	switch c := s.rest[0]; {
	case strings.IndexByte("{}()[]:;,=", c) >= 0:
		t.kind, t.text = symbol, s.take(1)
	case c == '"' || c == '\'':
		var n int
		if t.text, n, err = unquote(s.rest); err != nil {
			return t, t.errorf("%w", err)
		}
		t.kind = quoted
		s.take(n)
	case inWord(rune(c)):
		t.kind, t.text = word, s.take(len(s.rest)-len(strings.TrimLeftFunc(s.rest, inWord)))
	default:
		r, size := utf8.DecodeRuneInString(s.rest)
		if r == utf8.RuneError && size == 1 || r == 0 {
			return t, t.errorf("unexpected byte %#02x: a .fbs file is text, in UTF-8", c)
		}
		return t, t.errorf("unexpected character %#U", r)
	}
	return t, nil
}

func inWord(r rune) bool { return inName(r) || r == '.' || r == '+' || r == '-' }

func inName(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_'
}

// comments skips to the next token, and returns the comments that belong to it
// and to the one before.
func (s *scanner) comments() (beside, above string, err error) {
	var lines []string
	for start, last := s.pos.Line, 0; ; last = s.pos.Line {
		s.take(len(s.rest) - len(strings.TrimLeft(s.rest, " \t\n")))
		if s.pos.Line > last+1 { // an empty line parts a comment from what follows
			lines = nil
		}
		var text string
		first := s.pos.Line
		switch {
		case strings.HasPrefix(s.rest, "//"):
			line, _, _ := strings.Cut(s.rest, "\n")
			text = strings.TrimLeft(s.take(len(line)), "/")
		case strings.HasPrefix(s.rest, "/*"):
			body, _, closed := strings.Cut(s.rest[2:], "*/")
			if !closed {
				return "", "", schema.Errorf(s.pos, "comment has no closing */")
			}
			s.take(len(body) + 4)
			text = strings.Trim(body, "*")
		default:
			return beside, strings.TrimSpace(strings.Join(lines, "\n")), nil
		}
		text = strings.TrimRight(strings.TrimPrefix(strings.ToValidUTF8(text, "\ufffd"), " "), " \t")
		if s.started && first == start {
			beside = text
		} else {
			lines = append(lines, text)
		}
	}
}

// unquote returns the string that text starts with, and its length in text.
func unquote(text string) (value string, n int, err error) {
	var b []byte
	for rest := text[1:]; rest != "" && rest[0] != '\n'; {
		switch {
		case rest[0] == text[0]:
			return string(b), len(text) - len(rest) + 1, nil
		case rest[0] != '\\':
			b, rest = append(b, rest[0]), rest[1:]
		case len(rest) > 1 && strings.IndexByte(`/"'`, rest[1]) >= 0:
			b, rest = append(b, rest[1]), rest[2:]
		case utf16.DecodeRune(unit(rest, 0), unit(rest, 6)) != utf8.RuneError:
			b, rest = utf8.AppendRune(b, utf16.DecodeRune(unit(rest, 0), unit(rest, 6))), rest[12:]
		default:
			r, multibyte, tail, err := strconv.UnquoteChar(rest, 0)
			if err != nil {
				return "", 0, errors.New(`string has a malformed escape; write \\ for a backslash`)
			}
			if rest = tail; multibyte {
				b = utf8.AppendRune(b, r)
			} else {
				b = append(b, byte(r))
			}
		}
	}
	return "", 0, errors.New("string has no closing quote on its line")
}

// unit returns the number in an escape \uXXXX at text[i:], or 0 if there is none.
func unit(text string, i int) rune {
	if len(text) < i+6 || text[i:i+2] != `\u` {
		return 0
	}
	n, _ := strconv.ParseUint(text[i+2:i+6], 16, 16)
	return rune(n)
}
