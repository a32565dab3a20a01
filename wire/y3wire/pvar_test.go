package y3wire_test

import (
	"bytes"
	"errors"
	"io"
	"math"
	"testing"

	"github.com/skimwire/skimwire/wire"
	"github.com/skimwire/skimwire/wire/y3wire"
)

func TestBarePVar(t *testing.T) {
	for v, want := range map[int64]string{
		0: "\x00", -1: "\x7f", 64: "\x80\x40", -65: "\xff\x3f", math.MaxInt32: "\x87\xff\xff\xff\x7f",
		math.MinInt64: "\xff\x80\x80\x80\x80\x80\x80\x80\x80\x00",
	} {
		b := y3wire.AppendPVar(nil, v)
		if string(b) != want || y3wire.SizePVar(v) != len(want) {
			t.Errorf("%d is %x, of size %d; want %x", v, b, y3wire.SizePVar(v), want)
		}
		r := bytes.NewReader(append(b, 1))
		if got, err := y3wire.ReadPVar(r); got != v || err != nil || r.Len() != 1 {
			t.Errorf("%x: got %d, %v, and left %d bytes", b, got, err, r.Len())
		}
	}
	for in, want := range map[string]error{
		"": io.EOF, "\x80": io.ErrUnexpectedEOF,
		"\x81\x80\x80\x80\x80\x80\x80\x80\x80\x00":     wire.ErrRange,
		"\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x00": wire.ErrRange,
	} {
		if _, err := y3wire.ReadPVar(bytes.NewBufferString(in)); !errors.Is(err, want) {
			t.Errorf("%x: got %v, want %v", in, err, want)
		}
	}
}
