//go:build purego || !(amd64 || arm64)

package flatbuffers

import "encoding/binary"

// raw loads from a message, whose bounds the walker has checked.
type raw []byte

func rawOf(b []byte) raw { return b[:len(b):len(b)] }

func (r raw) uint8(pos uint) byte    { return r[pos] }
func (r raw) uint16(pos uint) uint   { return uint(binary.LittleEndian.Uint16(r[pos : pos+2])) }
func (r raw) uint32(pos uint) uint   { return uint(binary.LittleEndian.Uint32(r[pos : pos+4])) }
func (r raw) uint64(pos uint) uint64 { return binary.LittleEndian.Uint64(r[pos : pos+8]) }

func (r raw) bytes(pos, n uint) []byte { return r[pos : pos+n] }
