package jsonwire

import (
	"bytes"
	"encoding/base64"
	"slices"
)

// AppendBase64 appends b as a string, in the standard alphabet with padding.
func AppendBase64(dst, b []byte) []byte {
	dst = append(slices.Grow(dst, base64.StdEncoding.EncodedLen(len(b))+2), '"')
	n := encodeBlocks(dst[len(dst):cap(dst)], b)
	return append(base64.StdEncoding.AppendEncode(dst[:len(dst)+32*n], b[24*n:]), '"')
}

// AppendDecodeBase64 appends the bytes that a string's text stands for. It may
// be in the standard or the URL-safe alphabet, padded or not.
func AppendDecodeBase64(dst, text []byte) ([]byte, error) {
	digits := bytes.TrimSuffix(bytes.TrimSuffix(text, []byte("=")), []byte("="))
	dst = slices.Grow(dst, base64.RawStdEncoding.DecodedLen(len(digits)))
	n := decodeBlocks(dst[len(dst):cap(dst)], digits)
	if out, err := base64.RawStdEncoding.AppendDecode(dst[:len(dst)+24*n], digits[32*n:]); err == nil {
		return out, nil
	}
	// From the start, so that an error has the right offset.
	if bytes.ContainsAny(digits, "-_") {
		return base64.RawURLEncoding.AppendDecode(dst, digits)
	}
	return base64.RawStdEncoding.AppendDecode(dst, digits)
}
