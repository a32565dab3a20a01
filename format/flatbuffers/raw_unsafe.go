//go:build !purego && (amd64 || arm64)

package flatbuffers

import "unsafe"

// raw loads from a message without checking bounds, which the walker has done.
// The compiler's second checks, and the registers they take, nearly double its time.
type raw struct{ p unsafe.Pointer }

func rawOf(b []byte) raw { return raw{unsafe.Pointer(unsafe.SliceData(b))} }

func (r raw) uint8(pos uint) byte    { return *(*byte)(unsafe.Add(r.p, pos)) }
func (r raw) uint16(pos uint) uint   { return uint(*(*uint16)(unsafe.Add(r.p, pos))) }
func (r raw) uint32(pos uint) uint   { return uint(*(*uint32)(unsafe.Add(r.p, pos))) }
func (r raw) uint64(pos uint) uint64 { return *(*uint64)(unsafe.Add(r.p, pos)) }

func (r raw) bytes(pos, n uint) []byte { return unsafe.Slice((*byte)(unsafe.Add(r.p, pos)), n) }
