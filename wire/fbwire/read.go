// Package fbwire reads and writes the bytes of FlatBuffers, with no schema.
//
// Everything in a buffer is named by its position: an index into the slice
// that holds it. Reads check their bounds and never panic. A position that
// failed is negative, and fails whatever it is given to, so a chain of reads
// needs one test at its end.
//
// Buffers are written forward, by appending. A table or a vector is appended
// with its offsets still zero, and each thing that is appended later is given
// the position of the offset that is to point to it, its ref.
package fbwire

import "encoding/binary"

// Uint returns the little-endian number of 1, 2, 4 or 8 bytes at pos.
func Uint(b []byte, pos, size int) (bits uint64, ok bool) {
	if pos < 0 || pos > len(b)-size {
		return 0, false
	}
	switch b = b[pos:]; size {
	case 1:
		return uint64(b[0]), true
	case 2:
		return uint64(binary.LittleEndian.Uint16(b)), true
	case 4:
		return uint64(binary.LittleEndian.Uint32(b)), true
	}
	return binary.LittleEndian.Uint64(b), true
}

// Follow returns the position that the offset at pos points to, which is later
// in b, or else -1. The offset at 0 points to the root table.
func Follow(b []byte, pos int) int {
	if pos < 0 || pos > len(b)-4 {
		return -1
	}
	offset := uint(binary.LittleEndian.Uint32(b[pos : pos+4]))
	if offset-1 >= uint(len(b)-pos-1) {
		return -1
	}
	return pos + int(offset)
}

// FindVTable returns the position of the vtable of the table at pos. It is -1
// if the table starts outside b, and is otherwise not checked.
func FindVTable(b []byte, pos int) int {
	if pos < 0 || pos > len(b)-4 {
		return -1
	}
	return pos - int(int32(binary.LittleEndian.Uint32(b[pos:pos+4])))
}

// A VTable says where a table's fields are. It is a run of 16-bit numbers: its
// own size, the table's size, and an offset for each slot.
type VTable []byte

// VTableAt returns the vtable at pos, or nil if that is malformed or not all in b.
func VTableAt(b []byte, pos int) VTable {
	if pos < 0 || pos > len(b)-4 {
		return nil
	}
	size := int(binary.LittleEndian.Uint16(b[pos : pos+2]))
	if size < 4 || size&1 != 0 || size > len(b)-pos {
		return nil
	}
	return b[pos : pos+size]
}

// Slots returns the number of slots. Those after them are absent.
func (v VTable) Slots() int { return max(len(v)/2-2, 0) }

// TableSize returns the size that v states for its table. Builders share a
// vtable between tables that are padded differently, so it bounds nothing.
func (v VTable) TableSize() int {
	size, _ := Uint(v, 2, 2)
	return int(size)
}

// Offset returns how far a slot's field is from the start of its table, or 0
// if the field is absent.
func (v VTable) Offset(slot int) int {
	if i := 4 + 2*uint(uint16(slot)); i+1 < uint(len(v)) {
		return int(v[i]) | int(v[i+1])<<8
	}
	return 0
}

// VectorLen returns the length of the vector at pos, whose elements have the
// given size and start at pos+4. It is -1 if they are not all in b.
func VectorLen(b []byte, pos, size int) int {
	if pos < 0 || pos > len(b)-4 {
		return -1
	}
	n := binary.LittleEndian.Uint32(b[pos : pos+4])
	if uint64(n)*uint64(size) > uint64(len(b)-pos-4) {
		return -1
	}
	return int(n)
}

// String returns the bytes of the string at pos, which point into b and are
// not checked to be UTF-8. It returns nil if they, or the zero that ends them,
// are missing.
func String(b []byte, pos int) []byte {
	if pos < 0 || pos > len(b)-4 {
		return nil
	}
	n, rest := uint(binary.LittleEndian.Uint32(b[pos:pos+4])), b[pos+4:]
	if n >= uint(len(rest)) || rest[n] != 0 {
		return nil
	}
	return rest[:n]
}
