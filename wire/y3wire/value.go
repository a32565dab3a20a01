package y3wire

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// A Dialect is a way of writing integers. The wrong one usually gives a wrong
// number and no error.
type Dialect uint8

// The dialects. In both, an unsigned integer is written as the signed one of
// the same width and bits.
const (
	// PVar is groups of 7 bits, highest first: y3-codec-golang, and YoMo up to v1.3.
	PVar Dialect = iota + 1
	// NVar is whole bytes, highest first: yomorun/y3, and YoMo from v1.5.
	NVar
)

func (d Dialect) String() string {
	if d == NVar {
		return "nvar"
	}
	return "pvar"
}

// signedBits returns the number of bits that v needs, with its sign.
func signedBits(v int64) int { return bits.Len64(uint64(v^v>>63)) + 1 }

func sizePVar(v int64) int { return (signedBits(v) + 6) / 7 }

func appendPVar(dst []byte, v int64) []byte {
	for shift := 7 * (sizePVar(v) - 1); shift > 0; shift -= 7 {
		dst = append(dst, byte(v>>shift)|0x80)
	}
	return append(dst, byte(v)&0x7f)
}

// appendHigh appends a packet of the n highest bytes of v.
func appendHigh(dst []byte, tag Tag, v uint64, n int) []byte {
	dst = append(dst, byte(tag), byte(n))
	if cap(dst)-len(dst) >= 8 {
		return binary.BigEndian.AppendUint64(dst, v)[:len(dst)+n]
	}
	for range n {
		dst, v = append(dst, byte(v>>56)), v<<8
	}
	return dst
}

// AppendInt64 appends a packet whose value is v.
func (d Dialect) AppendInt64(dst []byte, tag Tag, v int64) []byte {
	if d == NVar {
		n := (signedBits(v) + 7) / 8
		return appendHigh(dst, tag, uint64(v)<<(64-8*n), n)
	}
	return appendPVar(append(dst, byte(tag), byte(sizePVar(v))), v)
}

// AppendInt32 appends a packet whose value is v.
func (d Dialect) AppendInt32(dst []byte, tag Tag, v int32) []byte {
	return d.AppendInt64(dst, tag, int64(v))
}

// AppendUint32 appends a packet whose value is v.
func (d Dialect) AppendUint32(dst []byte, tag Tag, v uint32) []byte {
	return d.AppendInt64(dst, tag, int64(int32(v)))
}

// AppendUint64 appends a packet whose value is v.
func (d Dialect) AppendUint64(dst []byte, tag Tag, v uint64) []byte {
	return d.AppendInt64(dst, tag, int64(v))
}

// AppendBool appends a packet whose value is v.
func AppendBool(dst []byte, tag Tag, v bool) []byte {
	if v {
		return append(dst, byte(tag), 1, 1)
	}
	return append(dst, byte(tag), 1, 0)
}

// AppendFloat32 appends a packet whose value is v.
func AppendFloat32(dst []byte, tag Tag, v float32) []byte {
	return appendTrimmed(dst, tag, uint64(math.Float32bits(v))<<32)
}

// AppendFloat64 appends a packet whose value is v.
func AppendFloat64(dst []byte, tag Tag, v float64) []byte {
	return appendTrimmed(dst, tag, math.Float64bits(v))
}

func appendTrimmed(dst []byte, tag Tag, v uint64) []byte {
	return appendHigh(dst, tag, v, max(1, 8-bits.TrailingZeros64(v)/8))
}

// ParseInt64 returns the integer in b. It reports false if b is empty, holds
// more than one integer, or holds one that does not fit.
func (d Dialect) ParseInt64(b []byte) (v int64, ok bool) {
	if len(b) == 0 {
		return 0, false
	}
	if d == NVar {
		v = int64(int8(b[0]))
		for _, c := range b[1:] {
			v = v<<8 | int64(c)
		}
		return v, len(b) <= 8
	}
	v = int64(int8(b[0]<<1)) >> 1
	more := byte(0x80) // every byte but the last has this bit
	for i := 1; i < len(b); i++ {
		v, more = v<<7|int64(b[i]&0x7f), more&b[i-1]
	}
	// Of ten groups, the first holds only the sign.
	return v, more > b[len(b)-1] && (len(b) < 10 || len(b) == 10 && (b[0] == 0x80 || b[0] == 0xff))
}

// ParseInt32 is like [Dialect.ParseInt64].
func (d Dialect) ParseInt32(b []byte) (v int32, ok bool) {
	n, ok := d.ParseInt64(b)
	return int32(n), ok && n == int64(int32(n))
}

// ParseUint32 is like [Dialect.ParseInt64]. It takes a number of 2^31 or more
// as negative, which is how it is written, or as positive.
func (d Dialect) ParseUint32(b []byte) (v uint32, ok bool) {
	n, ok := d.ParseInt64(b)
	return uint32(n), ok && math.MinInt32 <= n && n <= math.MaxUint32
}

// ParseUint64 is like [Dialect.ParseInt64].
func (d Dialect) ParseUint64(b []byte) (v uint64, ok bool) {
	n, ok := d.ParseInt64(b)
	return uint64(n), ok
}

// ParseBool returns the bool in b. It reports false unless b is 0 or 1, or in
// NVar is empty, which that dialect's library reads as false.
func (d Dialect) ParseBool(b []byte) (v, ok bool) {
	if len(b) == 0 {
		return false, d == NVar
	}
	return b[0] == 1, len(b) == 1 && b[0] <= 1
}

// ParseFloat32 returns the float in b. It reports false unless b has 1 to 4 bytes.
func ParseFloat32(b []byte) (v float32, ok bool) {
	return math.Float32frombits(uint32(parseTrimmed(b) >> 32)), 0 < len(b) && len(b) <= 4
}

// ParseFloat64 returns the float in b. It reports false unless b has 1 to 8 bytes.
func ParseFloat64(b []byte) (v float64, ok bool) {
	return math.Float64frombits(parseTrimmed(b)), 0 < len(b) && len(b) <= 8
}

func parseTrimmed(b []byte) (v uint64) {
	if len(b) >= 8 {
		return binary.BigEndian.Uint64(b)
	}
	for i, c := range b {
		v |= uint64(c) << ((56 - 8*i) & 63)
	}
	return v
}
