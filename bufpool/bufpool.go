// Package bufpool lends byte buffers to work that crosses goroutines, where
// one buffer for each goroutine will not do. Getting and putting allocate nothing
// once the pool is warm.
package bufpool

import (
	"math/bits"
	"sync"
)

// Buffers come in powers of two between these, so that a small message never
// holds on to the memory of a large one. Larger buffers are not pooled.
const (
	minShift = 8  // 256 bytes
	maxShift = 26 // 64 MiB, the default limit on a message
)

var classes [maxShift - minShift + 1]sync.Pool

// Get returns an empty buffer with room for at least size bytes. Beyond its
// length it holds what its last user left. It is a pointer so that [Put] need
// not allocate: assign the result of appending through it.
func Get(size int) *[]byte {
	if shift := bits.Len(uint(max(size, 1<<minShift) - 1)); shift <= maxShift {
		if buf, ok := classes[shift-minShift].Get().(*[]byte); ok {
			return buf
		}
		size = 1 << shift
	}
	return new(make([]byte, 0, size))
}

// Put gives a buffer back, however it has grown. Nothing may use it afterwards,
// which includes any message that borrows from it.
func Put(buf *[]byte) {
	if shift := bits.Len(uint(cap(*buf))) - 1; minShift <= shift && shift <= maxShift {
		*buf = (*buf)[:0]
		classes[shift-minShift].Put(buf)
	}
}
