package pbwire

import (
	"encoding/binary"
	"math/bits"
)

// AppendVarint appends v as a varint.
func AppendVarint(dst []byte, v uint64) []byte { return binary.AppendUvarint(dst, v) }

// SizeVarint returns the number of bytes that [AppendVarint] appends.
func SizeVarint(v uint64) int { return (bits.Len64(v|1) + 6) / 7 }

// AppendTag appends a field's number and wire type.
func AppendTag(dst []byte, num int32, typ Type) []byte {
	return AppendVarint(dst, uint64(num)<<3|uint64(typ))
}

// AppendFixed32 appends v as four little-endian bytes.
func AppendFixed32(dst []byte, v uint32) []byte { return binary.LittleEndian.AppendUint32(dst, v) }

// AppendFixed64 appends v as eight little-endian bytes.
func AppendFixed64(dst []byte, v uint64) []byte { return binary.LittleEndian.AppendUint64(dst, v) }

// AppendNumber appends v in wire type Varint, Fixed32 or Fixed64.
func AppendNumber(dst []byte, typ Type, v uint64) []byte {
	switch typ {
	case Fixed32:
		return AppendFixed32(dst, uint32(v))
	case Fixed64:
		return AppendFixed64(dst, v)
	}
	return AppendVarint(dst, v)
}

// AppendBytes appends v's length, and v.
func AppendBytes(dst, v []byte) []byte { return append(AppendVarint(dst, uint64(len(v))), v...) }

// BeginBytes starts a value whose length is not yet known. Append its
// contents, and then pass start to [EndBytes].
func BeginBytes(dst []byte) (_ []byte, start int) { return append(dst, 0), len(dst) + 1 }

// EndBytes writes the length of the value that [BeginBytes] started.
func EndBytes(dst []byte, start int) []byte {
	if len(dst)-start >= 0x80 {
		return widen(dst, start)
	}
	dst[start-1] = byte(len(dst) - start)
	return dst
}

// widen moves a value up, to make room for a length of several bytes.
func widen(dst []byte, start int) []byte {
	length := uint64(len(dst) - start)
	extra := SizeVarint(length) - 1
	dst = append(dst, make([]byte, extra)...)
	copy(dst[start+extra:], dst[start:])
	binary.PutUvarint(dst[start-1:], length)
	return dst
}

// EncodeZigZag returns what a sint32 or a sint64 writes for v.
func EncodeZigZag(v int64) uint64 { return uint64(v<<1) ^ uint64(v>>63) }
