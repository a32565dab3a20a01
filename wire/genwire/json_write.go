package genwire

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/skimwire/skimwire/wellknown"
	"github.com/skimwire/skimwire/wire"
	"github.com/skimwire/skimwire/wire/jsonwire"
)

// A JSONWriter writes one message as ProtoJSON. Each member and element is
// appended with a comma before it, and [Enclose] replaces the first.
type JSONWriter struct {
	writer
	anys int // how many Anys this message is inside
}

// Enclose puts brackets around the items in dst[start:].
func Enclose(dst []byte, start int, left, right byte) []byte {
	if len(dst) == start {
		return append(dst, left, right)
	}
	dst[start] = left
	return append(dst, right)
}

// Text appends a string.
func (w *JSONWriter) Text(dst []byte, s string) []byte {
	out, ok := jsonwire.AppendString(dst, asBytes(s))
	if !ok {
		w.refuse(Refuse("", fmt.Errorf("%w, which JSON demands: %.40q", wire.ErrUTF8, CloneString(s))))
		return dst
	}
	return out
}

// String is Text: JSON has no other strings.
func (w *JSONWriter) String(dst []byte, s string) []byte { return w.Text(dst, s) }

// Bytes appends bytes.
func (w *JSONWriter) Bytes(dst, b []byte) []byte { return jsonwire.AppendBase64(dst, b) }

// AppendJSONInt appends an integer.
func AppendJSONInt[T Integer](dst []byte, v T) []byte {
	if v < 0 {
		return strconv.AppendInt(dst, int64(v), 10)
	}
	return strconv.AppendUint(dst, uint64(v), 10)
}

// AppendQuotedInt appends an integer as a string.
func AppendQuotedInt[T Integer](dst []byte, v T) []byte {
	return append(AppendJSONInt(append(dst, '"'), v), '"')
}

// AppendJSONEnum appends v's name, or the names of all its flags, or else its number.
func AppendJSONEnum[T Integer](dst []byte, e *Enum, v T) []byte {
	if name, ok := e.name(int64(v)); ok {
		dst, _ = jsonwire.AppendString(dst, asBytes(name))
		return dst
	}
	out, left := dst, v
	for _, flag := range e.Values {
		if bits := T(flag.Number); e.Flags && bits&^v == 0 && bits&left != 0 {
			out, left = append(append(out, ' '), flag.Name...), left&^bits
		}
	}
	if v != 0 && left == 0 {
		return Enclose(out, len(dst), '"', '"')
	}
	return AppendJSONInt(dst, v)
}

// quote closes a string whose text could have failed.
func (w *JSONWriter) quote(dst []byte, cause error) []byte {
	if cause != nil {
		w.refuse(Refuse("", cause))
	}
	return append(dst, '"')
}

// Timestamp appends a google.protobuf.Timestamp.
func (w *JSONWriter) Timestamp(dst []byte, seconds int64, nanos int32) []byte {
	return w.quote(wellknown.AppendTimestamp(append(dst, '"'), seconds, nanos))
}

// Duration appends a google.protobuf.Duration.
func (w *JSONWriter) Duration(dst []byte, seconds int64, nanos int32) []byte {
	return w.quote(wellknown.AppendDuration(append(dst, '"'), seconds, nanos))
}

// FieldMask appends a google.protobuf.FieldMask.
func (w *JSONWriter) FieldMask(dst []byte, paths []string) []byte {
	dst = append(dst, '"')
	var err error
	for i := 0; i < len(paths) && err == nil; i++ {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst, err = wellknown.AppendMaskPath(dst, []byte(paths[i]))
	}
	return w.quote(dst, err)
}

var (
	errEmptyValue = errors.New("a google.protobuf.Value holds nothing, not even null")
	errNotFinite  = errors.New("a google.protobuf.Value cannot hold NaN or an infinity in JSON")
)

// CheckValue notes a fault if JSON cannot carry a google.protobuf.Value.
func (w *JSONWriter) CheckValue(set bool, number float64) {
	if !set {
		w.refuse(Refuse("", errEmptyValue))
	} else if math.IsNaN(number) || math.IsInf(number, 0) {
		w.refuse(Refuse("", errNotFinite))
	}
}
