package wire_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/skimwire/skimwire/wire"
)

func ExampleLocate() {
	err := wire.Malformed(3, wire.ErrTruncated)
	err = wire.InField(wire.InElement(wire.InField(wire.Shift(err, 40), "name"), 2), "goods")
	fmt.Println(err)
	fmt.Println(wire.Locate(err).Offset, errors.Is(err, wire.ErrTruncated))
	// Output:
	// byte 43: field goods[2].name: truncated
	// 43 true
}

func TestErrorText(t *testing.T) {
	deep := wire.Malformed(1, wire.ErrTooDeep)
	for range 1000 {
		deep = wire.InField(deep, "next")
	}
	if text := deep.Error(); len(text) > 200 || !strings.Contains(text, "…") {
		t.Errorf("a deep path is not shortened: %s", text)
	}
	err := wire.InField(wire.Shift(wire.Mismatch(wire.NoOffset, wire.ErrRange), 9), "\x1b[2J")
	if got, want := err.Error(), `field "\x1b[2J": value does not fit its type`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestValidUTF8AtEveryPlace(t *testing.T) {
	for n := range 80 {
		for i := range n {
			for _, odd := range []string{"\xff", "é", "\xc3"} {
				b := bytes.Repeat([]byte("a"), n)
				if copy(b[i:], odd); wire.ValidUTF8(b) != utf8.Valid(b) {
					t.Fatalf("ValidUTF8(%q) = %v", b, !utf8.Valid(b))
				}
			}
		}
	}
}
