//go:build purego || !amd64

package jsonwire

const hasVector = false

func copyPlain(*byte, []byte) bool { return false }
