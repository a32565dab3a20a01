// Package mpwire reads and writes MessagePack, with no schema.
//
// A Consume function parses the start of its input and returns the number of
// bytes that it used, or a negative number for [ParseError]. An Append function
// writes the shortest encoding; a length or count must be below 2³².
package mpwire

import (
	"math"
	"strconv"
)

// A Type is a family of encodings.
type Type uint8

// The types. An integer's depends on its sign, and not on how it was written.
const (
	Nil Type = iota
	Bool
	Uint // zero or more
	Int  // below zero
	Float32
	Float64
	String
	Binary
	Ext
	Array
	Map
)

var typeNames = [...]string{"nil", "bool", "int", "int", "float32", "float64", "str", "bin", "ext", "array", "map"}

// String returns the specification's name for t.
func (t Type) String() string {
	if int(t) < len(typeNames) {
		return typeNames[t]
	}
	return "type " + strconv.Itoa(int(t))
}

// The first bytes of values. Those for wider arguments follow the narrowest.
const (
	fixMap   = 0x80
	fixArray = 0x90
	fixStr   = 0xa0
	codeNil  = 0xc0
	codeBool = 0xc2
	bin8     = 0xc4
	ext8     = 0xc7
	float32c = 0xca
	float64c = 0xcb
	uint8c   = 0xcc
	int8c    = 0xd0
	fixExt1  = 0xd4
	str8     = 0xd9
	array16  = 0xdc
	map16    = 0xde
	negative = 0xe0
)

// A Head is a value without its payload or its elements.
type Head struct {
	Type    Type
	ExtType int8
	// Arg is the bits of a bool or a number, the length of a payload, or the
	// number of an array's elements or a map's entries.
	Arg uint64
}

// Payload returns the number of bytes that follow the head of a String, a
// Binary or an Ext, and 0 for other types.
func (h Head) Payload() uint64 {
	if String <= h.Type && h.Type <= Ext {
		return h.Arg
	}
	return 0
}

// Values returns the number of values that follow the head of an Array or a
// Map, keys included, and 0 for other types.
func (h Head) Values() uint64 {
	if h.Type < Array {
		return 0
	}
	return h.Arg << (h.Type - Array)
}

// Int returns an integer, and reports whether h is one that an int64 holds.
func (h Head) Int() (int64, bool) {
	return int64(h.Arg), h.Type == Int || h.Type == Uint && h.Arg <= math.MaxInt64
}

// Float64 returns a number, and reports whether h is one that a float64 holds
// exactly.
func (h Head) Float64() (float64, bool) {
	switch h.Type {
	case Float64:
		return math.Float64frombits(h.Arg), true
	case Float32:
		return float64(math.Float32frombits(uint32(h.Arg))), true
	case Int:
		f := float64(int64(h.Arg))
		return f, int64(f) == int64(h.Arg)
	case Uint:
		f := float64(h.Arg)
		return f, f < 1<<64 && uint64(f) == h.Arg
	}
	return 0, false
}

// Float32 returns a number, and reports whether h is one that a float32 holds.
// Many languages write only float64, so one counts if it is exact or, like 0.1,
// has the same shortest decimal form as the result.
func (h Head) Float32() (float32, bool) {
	if h.Type == Float32 {
		return math.Float32frombits(uint32(h.Arg)), true
	}
	wide, ok := h.Float64()
	f := float32(wide)
	if exact := float64(f) == wide || math.IsNaN(wide); exact || h.Type != Float64 {
		return f, ok && exact
	}
	var buf [32]byte
	back, _ := strconv.ParseFloat(string(strconv.AppendFloat(buf[:0], float64(f), 'e', -1, 32)), 64)
	return f, back == wide
}
