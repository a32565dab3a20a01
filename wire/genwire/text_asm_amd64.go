//go:build !purego

package genwire

import "github.com/skimwire/skimwire/internal/utf8scan"

// With AVX-512 a short string is one masked load and one masked store. There
// is no branch on its length to mispredict, and the load tells if it is ASCII.

// The noescape mark also hides that the result is dst, which the compiler might then
// keep in a stack frame that the result outlives. So each caller assigns the
// result to dst and returns that, which shows it.

// vectorLimit is the length from which the assembly leaves a string to Go.
var vectorLimit = 32 * Bit(utf8scan.HasVector)

// putText is [copyText], and jumps to that for what it cannot do.
//
//go:noescape
func putText(w *writer, dst []byte, tag byte, st style, s string) []byte

// putFlatText is [copyFlatText], and jumps to that for what it cannot do.
//
//go:noescape
func putFlatText(w *writer, dst []byte, ref int, s string) []byte

// The assembly jumps to these with a string that it has copied, and that is not ASCII.

func checkText(w *writer, dst []byte, _ byte, st style, s string) []byte {
	w.failed = w.failed || st&unchecked == 0 && !utf8scan.Valid(asBytes(s))
	return dst[:len(dst)+2+len(s)]
}

func checkFlatText(w *writer, dst []byte, _ int, s string) []byte {
	w.failed = w.failed || !utf8scan.Valid(asBytes(s))
	return dst[:len(dst)+8+len(s)&^3]
}

var _, _, _, _ = vectorLimit, checkText, checkFlatText, copyFlatText // only the assembly uses them
