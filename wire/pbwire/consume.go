// Package pbwire reads and writes the Protobuf wire format, with no schema.
//
// A Consume function parses the start of its input and returns the number of
// bytes that it used, or a negative number for [ParseError].
package pbwire

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/skimwire/skimwire/wire"
)

// A Type is a wire type.
type Type uint8

// The wire types.
const (
	Varint     Type = 0
	Fixed64    Type = 1
	Bytes      Type = 2
	StartGroup Type = 3
	EndGroup   Type = 4
	Fixed32    Type = 5
)

var typeNames = [...]string{"varint", "fixed64", "bytes", "group", "end of group", "fixed32"}

func (t Type) String() string {
	if int(t) < len(typeNames) {
		return typeNames[t]
	}
	return fmt.Sprintf("wire type %d", uint8(t))
}

// MaxNumber is the largest field number.
const MaxNumber = 1<<29 - 1

// ErrTag is the cause of an error about a tag that no writer may produce.
var ErrTag = errors.New("invalid tag")

const (
	errTruncated = -(iota + 1)
	errLength
	errOverflow
	errNumber
	errType
	errEndGroup
	errTooDeep
)

var parseErrors = [...]error{
	-errTruncated: wire.ErrTruncated,
	-errLength:    fmt.Errorf("%w: the length reaches past the end", wire.ErrTruncated),
	-errOverflow:  errors.New("varint has more than 64 bits"),
	-errNumber:    fmt.Errorf("%w: the field number is 0, too large or padded", ErrTag),
	-errType:      fmt.Errorf("%w: no such wire type", ErrTag),
	-errEndGroup:  errors.New("end of a group that is not open"),
	-errTooDeep:   wire.ErrTooDeep,
}

// ParseError returns the cause that a Consume function's result stands for,
// and nil if it is not negative.
func ParseError(n int) error { return parseErrors[max(-n, 0)] }

// ConsumeVarint parses a varint.
func ConsumeVarint(b []byte) (v uint64, n int) {
	for i, c := range b {
		if i == binary.MaxVarintLen64-1 && c > 1 {
			return 0, errOverflow
		}
		v |= uint64(c&0x7f) << (7 * uint(i) & 63)
		if c < 0x80 {
			return v, i + 1
		}
	}
	return 0, errTruncated
}

// ConsumeTag parses a field's number and wire type.
func ConsumeTag(b []byte) (num int32, typ Type, n int) {
	v, n := ConsumeVarint(b)
	switch {
	case n < 0:
		return 0, 0, n
	case v>>3 == 0 || v>>3 > MaxNumber || n > binary.MaxVarintLen32:
		return 0, 0, errNumber
	case Type(v&7) > Fixed32:
		return 0, 0, errType
	}
	return int32(v >> 3), Type(v & 7), n
}

// ConsumeFixed32 parses four little-endian bytes.
func ConsumeFixed32(b []byte) (v uint32, n int) {
	if len(b) < 4 {
		return 0, errTruncated
	}
	return binary.LittleEndian.Uint32(b), 4
}

// ConsumeFixed64 parses eight little-endian bytes.
func ConsumeFixed64(b []byte) (v uint64, n int) {
	if len(b) < 8 {
		return 0, errTruncated
	}
	return binary.LittleEndian.Uint64(b), 8
}

// ConsumeNumber parses a value of wire type Varint, Fixed32 or Fixed64.
func ConsumeNumber(typ Type, b []byte) (v uint64, n int) {
	switch typ {
	case Fixed32:
		v, n := ConsumeFixed32(b)
		return uint64(v), n
	case Fixed64:
		return ConsumeFixed64(b)
	}
	return ConsumeVarint(b)
}

// ConsumeBytes parses a length and that many bytes, which it borrows from b.
func ConsumeBytes(b []byte) (v []byte, n int) {
	length, n := ConsumeVarint(b)
	if n < 0 {
		return nil, n
	}
	if length > uint64(len(b)-n) {
		return nil, errLength
	}
	return b[n : n+int(length)], n + int(length)
}

// ConsumeGroup parses what follows the start tag of group num, and returns it
// without the end tag. Groups may nest depth deep, this one included.
func ConsumeGroup(num int32, b []byte, depth int) (body []byte, n int) {
	if depth <= 0 {
		return nil, errTooDeep
	}
	for {
		inner, typ, tagLen := ConsumeTag(b[n:])
		if tagLen < 0 {
			return nil, tagLen
		}
		if typ == EndGroup && inner == num {
			return b[:n], n + tagLen
		}
		valueLen := ConsumeValue(inner, typ, b[n+tagLen:], depth-1)
		if valueLen < 0 {
			return nil, valueLen
		}
		n += tagLen + valueLen
	}
}

// ConsumeValue steps over what follows any tag. Groups may nest depth deep.
func ConsumeValue(num int32, typ Type, b []byte, depth int) (n int) {
	switch typ {
	case Varint, Fixed32, Fixed64:
		_, n = ConsumeNumber(typ, b)
	case Bytes:
		_, n = ConsumeBytes(b)
	case StartGroup:
		_, n = ConsumeGroup(num, b, depth)
	case EndGroup:
		n = errEndGroup
	default:
		n = errType
	}
	return n
}

// DecodeZigZag returns the value of a sint64, or of a sint32 cut to 32 bits.
func DecodeZigZag(v uint64) int64 { return int64(v>>1) ^ -int64(v&1) }
