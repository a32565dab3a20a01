package mpwire

import (
	"encoding/binary"
	"errors"
)

// TimestampType is the type of the extension that holds an instant.
const TimestampType = -1

// ErrTimestamp is the cause of an error about a timestamp's payload.
var ErrTimestamp = errors.New("a timestamp has 4, 8 or 12 bytes, and under a second of nanoseconds")

// secondBits is how much of the eight-byte form is seconds.
const secondBits = 34

// ParseTimestamp returns the Unix time in the payload of a timestamp.
func ParseTimestamp(data []byte) (sec int64, nsec uint32, err error) {
	switch len(data) {
	case 4:
		sec = int64(binary.BigEndian.Uint32(data))
	case 8:
		both := binary.BigEndian.Uint64(data)
		sec, nsec = int64(both&(1<<secondBits-1)), uint32(both>>secondBits)
	case 12:
		sec, nsec = int64(binary.BigEndian.Uint64(data[4:])), binary.BigEndian.Uint32(data)
	default:
		return 0, 0, ErrTimestamp
	}
	if nsec >= 1e9 {
		return 0, 0, ErrTimestamp
	}
	return sec, nsec, nil
}

// AppendTimestamp appends a Unix time, whose nsec must be under a second.
func AppendTimestamp(dst []byte, sec int64, nsec uint32) []byte {
	data := make([]byte, 0, 12)
	switch {
	case sec>>32 == 0 && nsec == 0:
		data = binary.BigEndian.AppendUint32(data, uint32(sec))
	case sec>>secondBits == 0:
		data = binary.BigEndian.AppendUint64(data, uint64(nsec)<<secondBits|uint64(sec))
	default:
		data = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(data, nsec), uint64(sec))
	}
	return AppendExt(dst, TimestampType, data)
}
