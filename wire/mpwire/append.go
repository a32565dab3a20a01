package mpwire

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// AppendNil appends nil.
func AppendNil(dst []byte) []byte { return append(dst, codeNil) }

// AppendBool appends a bool.
func AppendBool(dst []byte, v bool) []byte {
	if v {
		return append(dst, codeBool+1)
	}
	return append(dst, codeBool)
}

// AppendUint appends an integer.
func AppendUint(dst []byte, v uint64) []byte {
	if v < fixMap {
		return append(dst, byte(v))
	}
	return appendArg(dst, uint8c, v, v)
}

// AppendInt appends an integer.
func AppendInt(dst []byte, v int64) []byte {
	switch {
	case v >= 0:
		return AppendUint(dst, uint64(v))
	case v >= -32:
		return append(dst, byte(v))
	}
	return appendArg(dst, int8c, uint64(v), uint64(^v)<<1)
}

// appendArg appends arg in the narrowest width that holds span, after the code
// for that width. The code for one byte is code8.
func appendArg(dst []byte, code8 byte, arg, span uint64) []byte {
	switch {
	case span <= math.MaxUint8:
		return append(dst, code8, byte(arg))
	case span <= math.MaxUint16:
		return binary.BigEndian.AppendUint16(append(dst, code8+1), uint16(arg))
	case span <= math.MaxUint32:
		return binary.BigEndian.AppendUint32(append(dst, code8+2), uint32(arg))
	}
	return binary.BigEndian.AppendUint64(append(dst, code8+3), arg)
}

// AppendFloat32 appends a float32.
func AppendFloat32(dst []byte, v float32) []byte {
	return binary.BigEndian.AppendUint32(append(dst, float32c), math.Float32bits(v))
}

// AppendFloat64 appends a float64.
func AppendFloat64(dst []byte, v float64) []byte {
	return binary.BigEndian.AppendUint64(append(dst, float64c), math.Float64bits(v))
}

// AppendString appends a string, which should be valid UTF-8.
func AppendString[S string | []byte](dst []byte, v S) []byte {
	if len(v) < 32 {
		return append(append(dst, fixStr|byte(len(v))), v...)
	}
	return append(appendArg(dst, str8, uint64(len(v)), uint64(len(v))), v...)
}

// AppendBinary appends bytes.
func AppendBinary[S string | []byte](dst []byte, v S) []byte {
	return append(appendArg(dst, bin8, uint64(len(v)), uint64(len(v))), v...)
}

// AppendExt appends an extension.
func AppendExt(dst []byte, typ int8, data []byte) []byte {
	if n := uint64(len(data)); n <= 16 && bits.OnesCount64(n) == 1 {
		dst = append(dst, fixExt1+byte(bits.TrailingZeros64(n)))
	} else {
		dst = appendArg(dst, ext8, n, n)
	}
	return append(append(dst, byte(typ)), data...)
}

// AppendArrayHead starts an array, whose n elements must follow.
func AppendArrayHead(dst []byte, n int) []byte { return appendCount(dst, fixArray, array16, n) }

// AppendMapHead starts a map, whose n keys and values must follow by turns.
func AppendMapHead(dst []byte, n int) []byte { return appendCount(dst, fixMap, map16, n) }

func appendCount(dst []byte, fix, code16 byte, n int) []byte {
	if n < 16 {
		return append(dst, fix|byte(n))
	}
	return appendArg(dst, code16-1, uint64(n), max(uint64(n), math.MaxUint16))
}
