//go:build !purego

package jsonwire

import "golang.org/x/sys/cpu"

var hasVector = cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VL && cpu.X86.HasBMI2

// copyPlain copies s, of at most vectorSize bytes, to dst, and reports whether
// it is all ASCII that needs no escape. It needs hasVector.
//
//go:noescape
func copyPlain(dst *byte, s []byte) bool
