package pbwire_test

import (
	"bytes"
	"errors"
	"fmt"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/skimwire/skimwire/wire/pbwire"
)

func Example() {
	msg := pbwire.AppendBytes(pbwire.AppendTag(nil, 1, pbwire.Bytes), []byte("hi"))
	num, typ, n := pbwire.ConsumeTag(msg)
	value, _ := pbwire.ConsumeBytes(msg[n:])
	fmt.Printf("% x: field %d, %v %q\n", msg, num, typ, value)
	// Output: 0a 02 68 69: field 1, bytes "hi"
}

func TestNumbersEqualReference(t *testing.T) {
	for shift := range 65 {
		for _, v := range []uint64{1<<shift - 1, 1 << shift} {
			b := pbwire.AppendVarint(nil, v)
			got, n := pbwire.ConsumeVarint(b)
			if !bytes.Equal(b, protowire.AppendVarint(nil, v)) || got != v || n != len(b) || pbwire.SizeVarint(v) != n {
				t.Errorf("%d: wrote %x, read %d in %d bytes", v, b, got, n)
			}
			if pbwire.DecodeZigZag(v) != protowire.DecodeZigZag(v) || pbwire.EncodeZigZag(int64(v)) != protowire.EncodeZigZag(int64(v)) {
				t.Errorf("%d: zigzag differs", v)
			}
		}
	}
}

func TestEndBytes(t *testing.T) {
	for _, n := range []int{0, 1, 127, 128, 16383, 16384, 1 << 21} {
		value := bytes.Repeat([]byte("abcdefg"), n)[:n]
		b, start := pbwire.BeginBytes([]byte{7})
		if b = pbwire.EndBytes(append(b, value...), start); !bytes.Equal(b, protowire.AppendBytes([]byte{7}, value)) {
			t.Errorf("%d bytes: wrote %x...", n, b[:min(len(b), 6)])
		}
	}
}

func FuzzField(f *testing.F) {
	for _, seed := range []string{"\x08\x96\x01", "\x0a\x01a", "\x0b\x0b\x0c\x0c", "\x0b\x14", "\x0d1234", "\x08\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02", "\x00", "\x0e"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		num, typ, n := pbwire.ConsumeTag(b)
		if n > 0 {
			if rest := pbwire.ConsumeValue(num, typ, b[n:], 10000); rest < 0 {
				n = rest
			} else {
				n += rest
			}
		}
		// The reference takes tags that the specification forbids.
		wantNum, wantType, want := protowire.ConsumeField(b)
		if n < 0 && want >= 0 && !errors.Is(pbwire.ParseError(n), pbwire.ErrTag) ||
			n >= 0 && (n != want || num != int32(wantNum) || typ != pbwire.Type(wantType)) {
			t.Errorf("%x: took %d bytes (%v), and the reference %d", b, n, pbwire.ParseError(n), want)
		}
	})
}
