//go:build purego || !(amd64 || arm64)

package genwire

import "github.com/skimwire/skimwire/internal/utf8scan"

func copyText(w *writer, dst []byte, tag byte, st style, s string) []byte {
	return w.longText(dst, tag, s, st)
}

func (s span) shortASCII(n, end uint) bool { return utf8scan.ASCII(s.bytes()[end-n:end]) == int(n) }

// Table appends a table that has a field for each bit in set, points ref to
// it, and returns the position of its first field, which the caller must fill.
func (w *FlatBuffersWriter) Table(dst []byte, ref int, l *TableLayout, set uint64) ([]byte, int) {
	return w.anyTable(dst, ref, l, set)
}
