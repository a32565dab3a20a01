package genwire

import (
	"slices"

	"github.com/skimwire/skimwire/wire/pbwire"
)

// A ProtobufWriter writes one Protobuf message. Where a method takes a tag, it
// takes the last byte: the caller appends any others.
type ProtobufWriter struct{ writer }

// Text appends a string that must be UTF-8.
func (w *ProtobufWriter) Text(dst []byte, tag byte, s string) []byte {
	return w.text(dst, tag, s, protobufText)
}

// String appends a string that need not be UTF-8.
func (w *ProtobufWriter) String(dst []byte, tag byte, s string) []byte {
	return w.text(dst, tag, s, protobufText|unchecked)
}

// Bytes appends bytes.
func (w *ProtobufWriter) Bytes(dst []byte, tag byte, b []byte) []byte {
	return w.text(dst, tag, asString(b), protobufText|unchecked)
}

// AppendVarints appends the length of a packed list, and its elements.
func AppendVarints[T Integer](dst []byte, list []T) []byte {
	dst, start := pbwire.BeginBytes(dst)
	for len(list) > 0 {
		batch := list[:min(len(list), (cap(dst)-len(dst))/10)]
		if len(batch) == 0 { // too near the end to be sure of room
			dst, list = pbwire.AppendVarint(dst, uint64(list[0])), list[1:]
			continue
		}
		room, n := dst[:cap(dst)], len(dst)
		for _, v := range batch {
			x := uint64(v)
			if x < 1<<14 { // one byte or two, with no branch to mispredict
				more := (127 - x) >> 63
				room[n+1], room[n] = byte(x>>7), byte(x)|byte(more<<7)
				n += 1 + int(more)
				continue
			}
			for ; x >= 0x80; x >>= 7 {
				room[n] = byte(x) | 0x80
				n++
			}
			room[n] = byte(x)
			n++
		}
		dst, list = room[:n], list[len(batch):]
	}
	return pbwire.EndBytes(dst, start)
}

// ReadVarints appends to list the elements of the packed run of n bytes that
// stops at end.
func ReadVarints[T Integer](list *[]T, b []byte, n uint64, end uint, name string) error {
	run := b[end-uint(n) : end]
	out := *list
	if cap(out)-len(out) < len(run) {
		out = slices.Grow(out, countVarints(run))
	}
	i := len(out)
	out = out[:cap(out)]
	for p := uint(0); p < uint(len(run)); i++ {
		c := uint64(run[p])
		if c < 0x80 {
			out[i] = T(c)
			p++
			continue
		}
		if p+1 < uint(len(run)) && run[p+1] < 0x80 {
			out[i] = T(c&0x7f | uint64(run[p+1])<<7)
			p += 2
			continue
		}
		x, size := pbwire.ConsumeVarint(run[p:])
		if size < 0 {
			return Malformed(end-uint(n)+p, name, size)
		}
		out[i] = T(x)
		p += uint(size)
	}
	*list = out[:i]
	return nil
}

func countVarints(run []byte) (n int) {
	for _, c := range run {
		n += int(^c >> 7)
	}
	return n
}
