package fbwire

import (
	"bytes"
	"hash/maphash"
)

// A VTableSet lets the tables of one buffer share vtables that are made while
// it is written. The zero VTableSet is empty.
type VTableSet struct {
	all    []int // the vtables' positions
	hashed []int // the same by hash, with open addressing; 0 is free
}

var seed = maphash.MakeSeed()

// Reset empties s for another buffer, and keeps its memory.
func (s *VTableSet) Reset() { s.all, s.hashed = s.all[:0], s.hashed[:0] }

// Append returns the position in dst of a vtable equal to v, which it appends
// if it has not done so before.
func (s *VTableSet) Append(dst []byte, v VTable) (_ []byte, pos int) {
	if 2*len(s.all) >= len(s.hashed) {
		s.hashed = append(s.hashed[:0], make([]int, max(4*len(s.all), 32))...)
		for _, pos := range s.all {
			*s.find(dst, VTableAt(dst, pos)) = pos
		}
	}
	place := s.find(dst, v)
	if *place == 0 {
		*place, s.all = len(dst), append(s.all, len(dst))
		dst = AppendVTable(dst, v)
	}
	return dst, *place
}

// find returns the place in the hash table where v is, or belongs.
func (s *VTableSet) find(dst []byte, v VTable) *int {
	for i := maphash.Bytes(seed, v); ; i++ {
		place := &s.hashed[i&uint64(len(s.hashed)-1)]
		if *place == 0 || bytes.HasPrefix(dst[*place:], v) { // a vtable starts with its size
			return place
		}
	}
}
