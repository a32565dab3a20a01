//go:build !purego && (amd64 || arm64)

package genwire

import (
	"unsafe"

	"github.com/skimwire/skimwire/internal/utf8scan"
)

// copyText appends a tag, a length and s. It copies a short string in a few
// overlapping words, which also tell whether it is ASCII.
func copyText(w *writer, dst []byte, tag byte, st style, s string) []byte {
	n, at := len(s), len(dst)
	if n > 31 || cap(dst)-at < n+2 {
		return w.longText(dst, tag, s, st)
	}
	to, from := unsafe.Add(unsafe.Pointer(unsafe.SliceData(dst)), at), unsafe.Pointer(unsafe.StringData(s))
	*(*[2]byte)(to) = [2]byte{tag, byte(n) | byte(st&lengthBits)}
	to = unsafe.Add(to, 1) // one short of the text, so as to stay inside dst if there is none
	var seen uint64
	switch {
	case n >= 8:
		a, b := min(8, n-8), max(0, n-16)
		seen = move64(to, from, 0) | move64(to, from, a) | move64(to, from, b) | move64(to, from, n-8)
	case n >= 4:
		seen = uint64(move32(to, from, 0) | move32(to, from, n-4))
	case n > 0:
		seen = uint64(move8(to, from, 0) | move8(to, from, n>>1) | move8(to, from, n-1))
	}
	dst = dst[:at+2+n]
	if seen&0x8080808080808080 != 0 && st&unchecked == 0 && !utf8scan.Valid(asBytes(s)) {
		w.failed = true
	}
	return dst
}

func move64(to, from unsafe.Pointer, i int) uint64 {
	x := *(*uint64)(unsafe.Add(from, i))
	*(*uint64)(unsafe.Add(to, i+1)) = x
	return x
}

func move32(to, from unsafe.Pointer, i int) uint32 {
	x := *(*uint32)(unsafe.Add(from, i))
	*(*uint32)(unsafe.Add(to, i+1)) = x
	return x
}

func move8(to, from unsafe.Pointer, i int) byte {
	x := *(*byte)(unsafe.Add(from, i))
	*(*byte)(unsafe.Add(to, i+1)) = x
	return x
}

// highBits masks the last n of 32 bytes, from its n'th byte on.
var highBits = [64]byte{32: 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80,
	0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80}

// shortASCII reports whether the n bytes that stop at end are ASCII, with no
// branch on n. The caller has checked that n <= 32 <= end.
func (s span) shortASCII(n, end uint) bool {
	a, m := (*[4]uint64)(s.address(end-32)), (*[4]uint64)(unsafe.Add(unsafe.Pointer(&highBits), n))
	return a[0]&m[0]|a[1]&m[1]|a[2]&m[2]|a[3]&m[3] == 0
}

// Table appends a table that has a field for each bit in set, points ref to
// it, and returns the position of its first field, which the caller must fill.
func (w *FlatBuffersWriter) Table(dst []byte, ref int, l *TableLayout, set uint64) ([]byte, int) {
	const most = 32 // bytes of vtable
	at, v := len(dst), w.recent(l, set)
	if set != l.All || uint(len(l.Full)-8) > most-8 || cap(dst)-at < most+l.Align+l.Size {
		return w.anyTable(dst, ref, l, set)
	}
	base := unsafe.Pointer(unsafe.SliceData(dst))
	if v.layout != l || v.set != set {
		*v = writtenVTable{l, set, at}
		from, n := unsafe.Pointer(unsafe.StringData(l.Full)), len(l.Full)
		for i := 0; i < n-8; i += 8 {
			move64(unsafe.Add(base, at-1), from, i)
		}
		move64(unsafe.Add(base, at-1), from, n-8)
		at += n
	}
	for ; (at+4-w.origin)&(l.Align-1) != 0; at += 4 {
		*(*uint32)(unsafe.Add(base, at)) = 0
	}
	*(*uint32)(unsafe.Add(base, at+l.Size-4)) = 0 // any padding
	*(*uint32)(unsafe.Add(base, at)) = uint32(at - v.pos)
	*(*uint32)(unsafe.Add(base, ref)) = uint32(at - ref)
	return dst[:at+l.Size], at + 4
}
