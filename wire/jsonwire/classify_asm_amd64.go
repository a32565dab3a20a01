//go:build !purego

package jsonwire

import "golang.org/x/sys/cpu"

func classify(block *[blockSize]byte) (quotes, inner, outer uint64) {
	if cpu.X86.HasAVX2 {
		return classifyAVX2(block)
	}
	return classifyPortable(block)
}

//go:noescape
func classifyAVX2(block *[blockSize]byte) (quotes, inner, outer uint64)
