//go:build purego

package genwire

import "encoding/binary"

// String returns the n bytes of b that stop at end.
func String(b []byte, n uint64, end uint) string { return string(b[end-uint(n) : end]) }

func asString(b []byte) string { return string(b) }
func asBytes(s string) []byte  { return []byte(s) }

type span struct{ b []byte }

func spanOf(b []byte) span      { return span{b} }
func (s span) bytes() []byte    { return s.b }
func (s span) len() uint        { return uint(len(s.b)) }
func (s span) at(i uint) byte   { return s.b[i] }
func (s span) upTo(n uint) span { return span{s.b[:n]} }

func (s span) text(start, end uint) string { return string(s.b[start:end]) }
func (s span) uint16(i uint) uint16        { return binary.LittleEndian.Uint16(s.b[i:]) }
func (s span) uint32(i uint) uint32        { return binary.LittleEndian.Uint32(s.b[i:]) }
func pair(b []byte, i uint) *[2]byte       { return (*[2]byte)(b[i:]) }
