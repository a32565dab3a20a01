// Package jsonwire reads and writes JSON text (RFC 8259), with no schema and
// no allocation.
//
// The functions that read take the whole text and an offset, and return the
// offset at which to go on. Their errors are of type [*wire.SyntaxError], and
// name the usual slips, such as a trailing comma or a comment.
package jsonwire

// Strings are searched a word of eight bytes at a time.
const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

// special marks, by their high bits, the bytes of w that are a quote, a
// backslash, a control or not ASCII. Marks after the first may be false.
func special(w uint64) uint64 {
	return (((w ^ '"'*ones) - ones) | ((w ^ '\\'*ones) - ones) | (w - ' '*ones) | w) & highs
}
