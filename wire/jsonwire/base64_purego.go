//go:build purego || !amd64

package jsonwire

func encodeBlocks(_, _ []byte) int { return 0 }
func decodeBlocks(_, _ []byte) int { return 0 }
