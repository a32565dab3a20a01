//go:build purego || !amd64

package genwire

func putText(w *writer, dst []byte, tag byte, st style, s string) []byte {
	return copyText(w, dst, tag, st, s)
}

func putFlatText(w *writer, dst []byte, ref int, s string) []byte {
	return copyFlatText(w, dst, ref, s)
}
