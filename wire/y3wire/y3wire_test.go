package y3wire_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/skimwire/skimwire/wire/y3wire"
)

func Example() {
	msg, start := y3wire.Begin(nil, y3wire.Node|1)
	msg = y3wire.End(y3wire.PVar.AppendInt32(msg, 0x10, -65), start)
	fmt.Printf("% x\n", msg)

	_, children, _ := y3wire.ConsumePacket(msg)
	tag, value, _ := y3wire.ConsumePacket(children)
	n, ok := y3wire.PVar.ParseInt32(value)
	fmt.Println(tag.ID(), n, ok)
	// Output:
	// 81 04 10 02 ff 3f
	// 16 -65 true
}

func TestLengths(t *testing.T) {
	for length, want := range map[int]string{0: "0100", 63: "013f", 64: "018040", 128: "018100", 8191: "01bf7f", 8192: "0180c000"} {
		header := y3wire.AppendHeader(nil, 1, length)
		packet, start := y3wire.Begin(nil, 1)
		packet = y3wire.End(append(packet, make([]byte, length)...), start)
		_, value, n := y3wire.ConsumePacket(packet)
		if fmt.Sprintf("%x", header) != want || !bytes.HasPrefix(packet, header) || y3wire.SizeHeader(length) != len(header) || len(value) != length || n != len(packet) {
			t.Errorf("length %d: header %x, want %s; read %d of %d bytes", length, header, want, len(value), n)
		}
	}
}

func FuzzInteger(f *testing.F) {
	for _, seed := range []string{"\x7f", "\x80\x40", "\xff\x80\x80\x80\x80\x80\x80\x80\x80\x00", "\x81\x80\x80\x80\x80\x80\x80\x80\x80\x00", "\x01\x01"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		for _, d := range []y3wire.Dialect{y3wire.PVar, y3wire.NVar} {
			// What is written is what was read, less any padding.
			if v, ok := d.ParseInt64(b); ok {
				shortest := d.AppendInt64(nil, 0, v)[2:]
				if again, ok := d.ParseInt64(shortest); !ok || again != v || !bytes.HasSuffix(b, shortest) {
					t.Errorf("%v: %x is %d, which is written as %x", d, b, v, shortest)
				}
			}
		}
	})
}
