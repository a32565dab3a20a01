package jsonwire

import "encoding/binary"

const blockSize = 64

// classifyPortable returns a bit for each byte of a block that is a quote; one
// that matters inside a string (a backslash or a control); and one that may
// matter outside (a bracket, or one of # ' + /).
func classifyPortable(block *[blockSize]byte) (quotes, inner, outer uint64) {
	for i := 0; i < blockSize; i += 8 {
		w := binary.LittleEndian.Uint64(block[i:])
		folded := w | ' '*ones // which makes [ and ] into { and }
		quotes |= gather(zeros(w^'"'*ones)) << i
		inner |= gather(zeros(w^'\\'*ones)|zeros(w&(0xe0*ones))) << i
		outer |= gather(zeros(folded^'{'*ones)|zeros(folded^'}'*ones)|zeros(w&(0xf3*ones)^'#'*ones)) << i
	}
	return quotes, inner, outer
}

// zeros sets the high bit of each byte of w that is zero. Its other bits mean nothing.
func zeros(w uint64) uint64 { return ^((w&^highs + 0x7f*ones) | w) }

// gather packs the high bits of w's bytes into one byte.
func gather(w uint64) uint64 { return w & highs * 0x0002040810204081 >> 56 }
