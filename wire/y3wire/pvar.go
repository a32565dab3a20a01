package y3wire

import (
	"io"

	"github.com/skimwire/skimwire/wire"
)

// Of Y3's encodings only a pvar marks its own end, and so has a use outside a packet.

// AppendPVar appends v as a pvar number, with no header.
func AppendPVar(dst []byte, v int64) []byte { return appendPVar(dst, v) }

// SizePVar returns the number of bytes that [AppendPVar] appends.
func SizePVar(v int64) int { return sizePVar(v) }

// ReadPVar reads a pvar number. The error is [io.EOF] if r is empty,
// [io.ErrUnexpectedEOF] if it ends inside the number, and [wire.ErrRange] if
// that has more than 64 bits.
func ReadPVar(r io.ByteReader) (v int64, err error) {
	var b [10]byte
	for i := range b {
		if b[i], err = r.ReadByte(); err != nil {
			if err == io.EOF && i > 0 { // a reader never wraps its end
				err = io.ErrUnexpectedEOF
			}
			return 0, err
		}
		if v, ok := PVar.ParseInt64(b[:i+1]); ok {
			return v, nil
		}
	}
	return 0, wire.ErrRange
}
