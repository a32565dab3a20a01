//go:build purego || !amd64

package utf8scan

import "unicode/utf8"

const hasVector = false

func validVector(b []byte) bool { return utf8.Valid(b) }
func asciiVector(b []byte) int  { return asciiWords(b) }
