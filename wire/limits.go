package wire

import (
	"cmp"
	"math"
)

// The limits that apply where the caller sets none.
const (
	DefaultMaxSize      = 64 << 20
	DefaultMaxDepth     = 1000
	DefaultMaxExpansion = 16
)

// Limits bounds the work that one message can cause. A zero field means its
// default.
type Limits struct {
	// MaxSize is the size of the largest message in bytes. It is at most
	// 2 GiB less one.
	MaxSize int
	// MaxDepth is how deep values may nest, counting the message itself and
	// data that has to be parsed to be skipped.
	MaxDepth int
	// MaxExpansion is how many times its own size a FlatBuffer may have a
	// reader visit, through offsets that share a target.
	MaxExpansion int
}

// OrDefault returns l with its zero fields set to their defaults.
func (l Limits) OrDefault() Limits {
	return Limits{
		MaxSize:      min(cmp.Or(l.MaxSize, DefaultMaxSize), math.MaxInt32),
		MaxDepth:     cmp.Or(l.MaxDepth, DefaultMaxDepth),
		MaxExpansion: cmp.Or(l.MaxExpansion, DefaultMaxExpansion),
	}
}
