//go:build !purego

package genwire

import (
	"encoding/binary"
	"unsafe"
)

// String returns the n bytes of b that stop at end, without copying them or
// checking their bounds.
func String(b []byte, n uint64, end uint) string {
	// An empty string must not point past b, where another object may begin.
	start := end - max(uint(n), 1)
	s := stringHeader{unsafe.Add(unsafe.Pointer(unsafe.SliceData(b)), start), int(n)}
	return *(*string)(unsafe.Pointer(&s))
}

type stringHeader struct {
	data unsafe.Pointer
	len  int
}

// asString returns b as a string, without copying it.
func asString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// asBytes returns the bytes of s, which must not be written to.
func asBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// A span is a byte slice in two words, so that a view fits in registers.
type span struct{ s string }

func spanOf(b []byte) span      { return span{*(*string)(unsafe.Pointer(&b))} }
func (s span) bytes() []byte    { return asBytes(s.s) }
func (s span) len() uint        { return uint(len(s.s)) }
func (s span) at(i uint) byte   { return s.s[i] }
func (s span) upTo(n uint) span { return span{s.s[:n]} }

func (s span) text(start, end uint) string { return s.s[start:end] }

// These loads are not checked.

func pair(b []byte, i uint) *[2]byte {
	return (*[2]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(b)), i))
}

func (s span) uint16(i uint) uint16 { return binary.LittleEndian.Uint16((*[2]byte)(s.address(i))[:]) }
func (s span) uint32(i uint) uint32 { return binary.LittleEndian.Uint32((*[4]byte)(s.address(i))[:]) }

func (s span) address(i uint) unsafe.Pointer {
	return unsafe.Add(unsafe.Pointer(unsafe.StringData(s.s)), i)
}
