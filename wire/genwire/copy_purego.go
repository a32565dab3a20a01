//go:build purego || !(amd64 || arm64)

package genwire

func (w *writer) text(dst []byte, tag byte, s string, st style) []byte {
	return w.longText(dst, tag, s, st)
}
