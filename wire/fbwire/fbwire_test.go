package fbwire

import (
	"bytes"
	"math"
	"testing"
)

func TestAppendsAreAlignedAndClean(t *testing.T) {
	const text = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMN"
	for origin := range 9 {
		for n := range 40 {
			for align := 1; align <= 32; align *= 2 {
				b := AppendHeader(bytes.Repeat([]byte{0xff}, 200)[:origin], "")
				b, first := AppendVector(b, origin, origin, 2, 4, align)
				b = AppendString(b, first, text[:n])
				b, pos := AppendStruct(b, origin, first+4, n+1, align)
				b, first, pos = b[origin:], first-origin, pos-origin
				if first%align != 0 || pos%align != 0 || len(b)%4 != 0 || bytes.IndexByte(b, 0xff) >= 0 ||
					VectorLen(b, Follow(b, 0), 4) != 2 || Follow(b, first+4) != pos || string(String(b, Follow(b, first))) != text[:n] {
					t.Fatalf("origin %d, %d bytes, alignment %d: %x", origin, n, align, b)
				}
			}
		}
	}
}

func TestVTableSet(t *testing.T) {
	var set VTableSet
	for range 2 {
		set.Reset()
		b, places := AppendHeader(nil, ""), make(map[int]int)
		for i := range 3000 {
			n := i % 1000
			v := VTable{6, 0, 8, 0, byte(n), byte(n >> 8)}
			var pos int
			b, pos = set.Append(b, v)
			if first, seen := places[n]; seen && first != pos || !bytes.Equal(VTableAt(b, pos), v) {
				t.Fatalf("vtable %d is at %d", i, pos)
			}
			places[n] = pos
		}
		if want := 4 + 8*1000; len(b) != want {
			t.Errorf("got %d bytes, want %d", len(b), want)
		}
	}
}

func FuzzReads(f *testing.F) {
	for _, pos := range []int{0, 4, 5, 9, -1, math.MinInt, math.MaxInt} {
		f.Add([]byte("\x04\x00\x00\x00\x01\x00\x00\x00a\x00\x00\x00"), pos)
		f.Add(bytes.Repeat([]byte{0xff}, 12), pos)
	}
	f.Fuzz(func(t *testing.T, b []byte, pos int) {
		word, ok := Uint(b, pos, 4)
		end := int64(pos) + int64(word)
		if to := Follow(b, pos); (to >= 0) != (ok && word > 0 && end < int64(len(b))) || to >= 0 && int64(to) != end {
			t.Errorf("Follow gives %d", to)
		}
		if n := VectorLen(b, pos, 8); (n >= 0) != (ok && int64(pos)+4+8*int64(word) <= int64(len(b))) {
			t.Errorf("VectorLen gives %d", n)
		}
		if s := String(b, pos); (s != nil) != (ok && end+4 < int64(len(b)) && b[end+4] == 0) {
			t.Errorf("String gives %q", s)
		}
		if v := VTableAt(b, FindVTable(b, pos)); v.Offset(v.Slots()) != 0 || v != nil && len(v) != 4+2*v.Slots() {
			t.Errorf("VTableAt gives %x", v)
		}
	})
}
