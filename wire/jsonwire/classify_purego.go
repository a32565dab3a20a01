//go:build purego || !amd64

package jsonwire

func classify(block *[blockSize]byte) (quotes, inner, outer uint64) { return classifyPortable(block) }
