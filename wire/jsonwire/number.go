package jsonwire

import (
	"bytes"
	"errors"
	"math"
	"strconv"

	"github.com/skimwire/skimwire/wire"
)

var (
	errLeadingZero = errors.New("a number cannot start with 0 and go on: drop the zero, or write a string")
	errNotNumber   = errors.New("not a number")
	errFraction    = errors.New("not a whole number")
)

// ConsumeNumber checks the number at b[i], and returns its end.
func ConsumeNumber(b []byte, i int) (end int, err error) {
	end, ok := numberEnd(b, i)
	switch {
	case ok:
		return end, nil
	case isDigit(Peek(b, end)):
		return i, wire.Malformed(i, errLeadingZero)
	case end == i:
		return i, Unexpected(b, i, "a value")
	}
	return i, Unexpected(b, end, "a digit")
}

// numberEnd returns the end of the number at b[i], or where it goes wrong.
func numberEnd(b []byte, i int) (end int, ok bool) {
	if Peek(b, i) == '-' {
		i++
	}
	if end = digitsEnd(b, i); end == i || b[i] == '0' && end > i+1 {
		return i, false
	}
	if Peek(b, end) == '.' {
		i = end + 1
		if end = digitsEnd(b, i); end == i {
			return i, false
		}
	}
	if Peek(b, end)|0x20 == 'e' {
		if i = end + 1; Peek(b, i) == '+' || Peek(b, i) == '-' {
			i++
		}
		if end = digitsEnd(b, i); end == i {
			return i, false
		}
	}
	return end, true
}

func digitsEnd(b []byte, i int) int {
	for uint(i) < uint(len(b)) && isDigit(b[i]) {
		i++
	}
	return i
}

func isDigit(c byte) bool { return c-'0' < 10 }

func isNumber(text []byte) bool {
	end, ok := numberEnd(text, 0)
	return ok && end == len(text)
}

// ParseInt returns the exact value of a number's text, which may be spelled as
// in 1.0 or 1e3. The Parse functions' errors are bare causes, such as
// [wire.ErrRange], with no offset.
func ParseInt(text []byte) (int64, error) {
	n, negative, err := parseInteger(text)
	switch {
	case err != nil:
		return 0, err
	case negative && n <= 1<<63:
		return -int64(n), nil
	case n > math.MaxInt64:
		return 0, wire.ErrRange
	}
	return int64(n), nil
}

// ParseUint is [ParseInt] for an unsigned integer.
func ParseUint(text []byte) (uint64, error) {
	n, negative, err := parseInteger(text)
	if negative && n != 0 {
		return 0, wire.ErrRange
	}
	return n, err
}

func parseInteger(text []byte) (n uint64, negative bool, err error) {
	digits := text
	if negative = Peek(text, 0) == '-'; negative {
		digits = text[1:]
	}
	const safe = 19 // digits that cannot overflow
	plain := len(digits) == 1 || len(digits) > 1 && len(digits) <= safe && digits[0] != '0'
	for i := 0; plain && i < len(digits); i++ {
		n, plain = n*10+uint64(digits[i]-'0'), isDigit(digits[i])
	}
	if plain {
		return n, negative, nil
	}
	if !isNumber(text) {
		return 0, false, errNotNumber
	}
	n, err = parseScaled(digits)
	return n, negative, err
}

// parseScaled parses an unsigned number that may have a point and an exponent.
func parseScaled(text []byte) (n uint64, err error) {
	whole := int64(digitsEnd(text, 0)) // how many digits end up before the point
	if i := bytes.IndexAny(text, "eE"); i >= 0 {
		var exponent int64
		for _, c := range bytes.TrimLeft(text[i+1:], "+-") {
			exponent = min(exponent*10+int64(c-'0'), 1<<40)
		}
		if text[i+1] == '-' {
			exponent = -exponent
		}
		text, whole = text[:i], whole+exponent
	}
	for i := 0; i < len(text) || whole > 0 && n != 0; i++ {
		var digit uint64
		if i < len(text) {
			if text[i] == '.' {
				continue
			}
			digit = uint64(text[i] - '0')
		}
		switch whole--; {
		case whole < 0 && digit != 0:
			return 0, errFraction
		case whole < 0:
		case n > (math.MaxUint64-digit)/10:
			return 0, wire.ErrRange
		default:
			n = n*10 + digit
		}
	}
	return n, nil
}

// ParseFloat returns the float of the given size in bits that is nearest to a
// number's text. It also takes NaN, Infinity and -Infinity.
func ParseFloat(text []byte, bitSize int) (float64, error) {
	if isNumber(text) {
		f, err := strconv.ParseFloat(string(text), bitSize)
		if err != nil {
			return 0, wire.ErrRange
		}
		return f, nil
	}
	switch string(text) {
	case "NaN":
		return math.NaN(), nil
	case "Infinity":
		return math.Inf(1), nil
	case "-Infinity":
		return math.Inf(-1), nil
	}
	return 0, errNotNumber
}
