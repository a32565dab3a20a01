package mpwire_test

import (
	"encoding/hex"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/skimwire/skimwire/wire/mpwire"
)

func Example() {
	b := mpwire.AppendMapHead(nil, 1)
	b = mpwire.AppendString(b, "id")
	b = mpwire.AppendInt(b, 300)
	h, _ := mpwire.ConsumeHead(b)
	fmt.Printf("%x: a %v of %d, in %d bytes\n", b, h.Type, h.Arg, mpwire.ConsumeValue(b, 1))
	// Output: 81a26964cd012c: a map of 1, in 7 bytes
}

func TestIntegers(t *testing.T) {
	for v, want := range map[int64]string{
		0: "00", 127: "7f", 128: "cc80", 255: "ccff", 256: "cd0100", 65535: "cdffff", 65536: "ce00010000",
		math.MaxUint32: "ceffffffff", 1 << 32: "cf0000000100000000", math.MaxInt64: "cf7fffffffffffffff",
		-1: "ff", -32: "e0", -33: "d0df", -128: "d080", -129: "d1ff7f", -32768: "d18000", -32769: "d2ffff7fff",
		math.MinInt32: "d280000000", math.MinInt32 - 1: "d3ffffffff7fffffff", math.MinInt64: "d38000000000000000",
	} {
		b := mpwire.AppendInt(nil, v)
		h, n := mpwire.ConsumeHead(b)
		if back, ok := h.Int(); hex.EncodeToString(b) != want || !ok || back != v || n != len(b) {
			t.Errorf("%d is %x, want %s; it reads as %+v", v, b, want, h)
		}
	}
}

func TestLengths(t *testing.T) {
	// The heads of a str, a bin, an ext, an array and a map.
	for length, want := range map[int]string{
		0:     "a0 c400 c70009 90 80",
		1:     "a1 c401 d409 91 81",
		15:    "af c40f c70f09 9f 8f",
		16:    "b0 c410 d809 dc0010 de0010",
		32:    "d920 c420 c72009 dc0020 de0020",
		256:   "da0100 c50100 c8010009 dc0100 de0100",
		65535: "daffff c5ffff c8ffff09 dcffff deffff",
		65536: "db00010000 c600010000 c90001000009 dd00010000 df00010000",
	} {
		zeros := make([]byte, length)
		var heads []string
		for _, b := range [][]byte{
			mpwire.AppendString(nil, zeros), mpwire.AppendBinary(nil, zeros), mpwire.AppendExt(nil, 9, zeros),
			append(mpwire.AppendArrayHead(nil, length), zeros...), append(append(mpwire.AppendMapHead(nil, length), zeros...), zeros...),
		} {
			h, n := mpwire.ConsumeHead(b)
			if _, short := mpwire.ConsumeHead(b[:len(b)-1]); h.Arg != uint64(length) || short >= 0 || mpwire.ConsumeValue(b, 1) != len(b) {
				t.Fatalf("%.8x reads as %+v", b, h)
			}
			heads = append(heads, hex.EncodeToString(b[:n]))
		}
		if got := strings.Join(heads, " "); got != want {
			t.Errorf("%d: got %s, want %s", length, got, want)
		}
	}
}

func TestTimestamps(t *testing.T) {
	for _, tt := range []struct {
		sec  int64
		nsec uint32
		want string
	}{
		{1<<32 - 1, 0, "d6ffffffffff"},
		{1 << 32, 0, "d7ff0000000100000000"},
		{1<<34 - 1, 999999999, "d7ffee6b27ffffffffff"},
		{1 << 34, 0, "c70cff000000000000000400000000"},
		{-1, 1, "c70cff00000001ffffffffffffffff"},
	} {
		b := mpwire.AppendTimestamp(nil, tt.sec, tt.nsec)
		_, n := mpwire.ConsumeHead(b)
		if sec, nsec, err := mpwire.ParseTimestamp(b[n:]); hex.EncodeToString(b) != tt.want || sec != tt.sec || nsec != tt.nsec {
			t.Errorf("%+v is %x, and reads as %d, %d, %v", tt, b, sec, nsec, err)
		}
	}
}

// skip is the plain way to step over a value. It returns -1 for any fault.
func skip(b []byte, depth int) int {
	h, n := mpwire.ConsumeHead(b)
	if n < 0 || h.Type >= mpwire.Array && depth == 0 {
		return -1
	}
	n += int(h.Payload())
	for range h.Values() {
		size := skip(b[n:], depth-1)
		if size < 0 {
			return -1
		}
		n += size
	}
	return n
}

func FuzzConsumeValue(f *testing.F) {
	for c := range 256 {
		f.Add(append([]byte{0x82, 0xa1, 'k', byte(c)}, make([]byte, 40)...), uint8(c%3))
	}
	f.Fuzz(func(t *testing.T, b []byte, depth uint8) {
		if got, want := mpwire.ConsumeValue(b, int(depth)), skip(b, int(depth)); max(got, -1) != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	})
}
