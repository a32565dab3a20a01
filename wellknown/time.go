// Package wellknown writes and parses the text forms that ProtoJSON gives to
// google.protobuf.Timestamp, Duration and FieldMask. The text has no quotes
// around it, and never needs an escape. Success allocates nothing.
package wellknown

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/skimwire/skimwire/wire"
)

const (
	minTimestamp = -62135596800 // 0001-01-01T00:00:00Z
	maxTimestamp = 253402300799 // 9999-12-31T23:59:59Z
	maxDuration  = 315576000000 // 10,000 years
	maxNanos     = 999999999
)

var (
	errTimestamp      = errors.New(`a Timestamp is written as in "2006-01-02T15:04:05Z" or "2006-01-02T15:04:05.5+07:00"`)
	errTimestampRange = fmt.Errorf("%w: a Timestamp lies in the years 1 to 9999, with nanos from 0 to %d", wire.ErrRange, maxNanos)
	errDuration       = errors.New(`a Duration is written in seconds, as in "90s" or "-0.5s"`)
	errDurationRange  = fmt.Errorf("%w: a Duration is at most 10,000 years, with nanos of the same sign and under a second", wire.ErrRange)
)

// AppendTimestamp appends a time since 1970 in the form of RFC 3339, in UTC,
// with 0, 3, 6 or 9 decimals. Its error wraps [wire.ErrRange].
func AppendTimestamp(dst []byte, seconds int64, nanos int32) ([]byte, error) {
	if seconds < minTimestamp || seconds > maxTimestamp || nanos < 0 || nanos > maxNanos {
		return dst, errTimestampRange
	}
	dst = time.Unix(seconds, 0).UTC().AppendFormat(dst, time.RFC3339)
	return append(appendFraction(dst[:len(dst)-len("Z")], nanos), 'Z'), nil
}

// ParseTimestamp parses a time in the form of RFC 3339, in any zone, with at
// most 9 decimals.
func ParseTimestamp(text []byte) (seconds int64, nanos int32, err error) {
	const clock, zone = "0000-00-00T00:00:00", "00:00"
	if len(text) < len(clock) {
		return 0, 0, errTimestamp
	}
	n, ok := numbers(text[:len(clock)], clock)
	t := time.Date(n[0], time.Month(n[1]), n[2], n[3], n[4], n[5], 0, time.UTC)
	if !ok || int(t.Month()) != n[1] || n[3] > 23 || n[4] > 59 || n[5] > 59 {
		return 0, 0, errTimestamp
	}
	seconds = t.Unix()
	nanos, text = cutFraction(text[len(clock):])
	if string(text) != "Z" {
		if len(text) == 0 || text[0] != '+' && text[0] != '-' {
			return 0, 0, errTimestamp
		}
		if n, ok = numbers(text[1:], zone); !ok || n[0] > 23 || n[1] > 59 {
			return 0, 0, errTimestamp
		}
		offset := int64(n[0]*3600 + n[1]*60)
		if text[0] == '-' {
			offset = -offset
		}
		seconds -= offset
	}
	if seconds < minTimestamp || seconds > maxTimestamp {
		return 0, 0, errTimestampRange
	}
	return seconds, nanos, nil
}

// numbers matches text to a layout in which 0 stands for any digit, and
// returns the value of each run of digits.
func numbers(text []byte, layout string) (n [6]int, ok bool) {
	if len(text) != len(layout) {
		return n, false
	}
	run := 0
	for i, c := range text {
		switch {
		case layout[i] == '0' && isDigit(c):
			n[run] = n[run]*10 + int(c-'0')
		case layout[i] == c:
			run++
		default:
			return n, false
		}
	}
	return n, true
}

// AppendDuration appends a span of time as seconds with 0, 3, 6 or 9 decimals,
// and an "s". Its error wraps [wire.ErrRange].
func AppendDuration(dst []byte, seconds int64, nanos int32) ([]byte, error) {
	if seconds < -maxDuration || seconds > maxDuration || nanos < -maxNanos || nanos > maxNanos || seconds < 0 && nanos > 0 || seconds > 0 && nanos < 0 {
		return dst, errDurationRange
	}
	if seconds < 0 || nanos < 0 {
		dst, seconds, nanos = append(dst, '-'), -seconds, -nanos
	}
	return append(appendFraction(strconv.AppendInt(dst, seconds, 10), nanos), 's'), nil
}

// ParseDuration parses seconds with at most 9 decimals, and an "s".
func ParseDuration(text []byte) (seconds int64, nanos int32, err error) {
	text, negative := bytes.CutPrefix(text, []byte("-"))
	if !negative {
		text = bytes.TrimPrefix(text, []byte("+"))
	}
	size := len(text)
	for ; len(text) > 0 && isDigit(text[0]); text = text[1:] {
		if seconds = seconds*10 + int64(text[0]-'0'); seconds > maxDuration {
			return 0, 0, errDurationRange
		}
	}
	if nanos, text = cutFraction(text); string(text) != "s" || len(text) == size {
		return 0, 0, errDuration
	}
	if negative {
		return -seconds, -nanos, nil
	}
	return seconds, nanos, nil
}

func appendFraction(dst []byte, nanos int32) []byte {
	if nanos == 0 {
		return dst
	}
	// The leading 1 keeps the zeros after it, and then becomes the point.
	point, n := len(dst), int64(nanos)+1e9
	for n%1000 == 0 {
		n /= 1000
	}
	dst = strconv.AppendInt(dst, n, 10)
	dst[point] = '.'
	return dst
}

// cutFraction removes a point and 1 to 9 digits, if text starts with them.
func cutFraction(text []byte) (nanos int32, rest []byte) {
	if len(text) < 2 || text[0] != '.' || !isDigit(text[1]) {
		return 0, text
	}
	text = text[1:]
	for unit := int32(1e8); unit > 0 && len(text) > 0 && isDigit(text[0]); unit /= 10 {
		nanos, text = nanos+unit*int32(text[0]-'0'), text[1:]
	}
	return nanos, text
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
