//go:build purego || !amd64

package utf8scan

import "unicode/utf8"

// HasVector reports whether this CPU runs the assembly.
const HasVector = false

func validVector(b []byte) bool { return utf8.Valid(b) }
func asciiVector(b []byte) int  { return asciiWords(b) }
