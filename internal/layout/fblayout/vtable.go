package fblayout

import (
	"math/bits"

	"github.com/skimwire/skimwire/wire/fbwire"
)

// MakeVTable returns, in the memory of scratch, the vtable of a table that has
// just the given fields, and the alignment of the first of them. The most
// aligned come first, which leaves no gaps. It returns nil if the table would
// be larger than [MaxTableSize].
func MakeVTable(scratch []byte, present []*Field) (v fbwire.VTable, align int) {
	var next [8]int // by the alignment's logarithm: the bytes needed, then the offset to use
	slots, size := 0, 4
	for _, f := range present {
		next[class(f.Layout.Align)] += f.Layout.Size
		next[class(f.TagSize)] += f.TagSize
		slots, align = max(slots, f.Slot+1), max(align, f.Layout.Align)
	}
	for c := class(align); c >= 0; c-- {
		next[c], size = size, size+next[c]
	}
	if uint(size) > MaxTableSize {
		return nil, 0
	}
	v = append(scratch[:0], make([]byte, 4+2*slots)...)
	put := func(i, n int) { v[2*i], v[2*i+1] = byte(n), byte(n>>8) }
	put(0, len(v))
	put(1, size)
	for _, f := range present {
		c := class(f.Layout.Align)
		put(2+f.Slot, next[c])
		next[c] += f.Layout.Size
		if f.TagSize > 0 {
			c = class(f.TagSize)
			put(1+f.Slot, next[c])
			next[c] += f.TagSize
		}
	}
	return v, max(align, 4)
}

func class(align int) int { return bits.Len8(uint8(align) >> 1) }
