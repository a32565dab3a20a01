//go:build purego || !amd64

package genwire

func quickVarints[T Integer]([]T, []byte) (n, used uint) { return 0, 0 }
