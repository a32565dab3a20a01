//go:build !purego

package y3scan

import "golang.org/x/sys/cpu"

// HasVector reports whether this CPU runs [SeekVector].
var HasVector = cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VL && cpu.X86.HasAVX512VBMI && cpu.X86.HasBMI2

// SeekVector is [Seek], at a cost for each 64 bytes, not each packet. It needs
// [HasVector], and pos must be less than len(b).
//
//go:noescape
func SeekVector(b []byte, pos uint, ids uint64) uint
