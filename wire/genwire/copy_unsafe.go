//go:build !purego && (amd64 || arm64)

package genwire

import (
	"unsafe"

	"github.com/skimwire/skimwire/internal/utf8scan"
)

// text appends a tag, a length and s. It copies a short string in a few
// overlapping words, which also tell whether it is ASCII.
func (w *writer) text(dst []byte, tag byte, s string, st style) []byte {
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
