package vpp

import (
	"fmt"

	"github.com/skimwire/skimwire/wire"
)

// A frame is a header, of which only the length means anything, and a message.
const (
	headerSize = 16
	lengthAt   = 8

	bufferSize = 128 << 10 // of what is kept between large messages
	maxBatch   = 1 << 20   // bytes at which a pipeline writes, whatever its window
)

// appendFrame appends a request, complete but for its context.
func appendFrame(dst []byte, req Message, info *Info, id uint16, clientIndex uint32) ([]byte, error) {
	var header [headerSize]byte
	out, err := encode(append(dst, header[:]...), req, info)
	if err != nil {
		return dst, err
	}
	msg := out[len(dst)+headerSize:]
	be.PutUint32(out[len(dst)+lengthAt:], uint32(len(msg)))
	be.PutUint16(msg, id)
	if info.ClientIndex != 0 {
		be.PutUint32(msg[info.ClientIndex:], clientIndex)
	}
	return out, nil
}

// cutFrame returns the message of the frame that b starts with, and what
// follows it. The message is nil if the frame is not all there.
func cutFrame(b []byte, maxSize int) (msg, rest []byte, err error) {
	if len(b) < headerSize {
		return nil, b, nil
	}
	switch size := be.Uint32(b[lengthAt:]); {
	case uint64(size) > uint64(maxSize):
		return nil, b, fmt.Errorf("a message of %d bytes is %w of %d", size, wire.ErrTooLarge, maxSize)
	case size < 2:
		return nil, b, fmt.Errorf("a message is %w before its id", wire.ErrTruncated)
	case int(size) > len(b)-headerSize:
		return nil, b, nil
	default:
		return b[headerSize:][:size], b[headerSize:][size:], nil
	}
}

// An inbox holds what has been read and is not yet a whole frame.
type inbox []byte

// space returns where to read to. The inbox grows with what arrives, and not
// with what a header promises.
func (in *inbox) space() []byte {
	if len(*in) == cap(*in) {
		*in = append(make([]byte, 0, max(2*len(*in), bufferSize)), *in...)
	}
	return (*in)[len(*in):cap(*in)]
}

// deliver takes in n more bytes, and passes on each message that is now whole.
func (in *inbox) deliver(n, maxSize int, to func(msg []byte)) error {
	all := (*in)[:len(*in)+n]
	msg, rest, err := cutFrame(all, maxSize)
	for ; msg != nil; msg, rest, err = cutFrame(rest, maxSize) {
		to(msg)
	}
	switch {
	case len(rest) == len(all):
		*in = all
	case cap(all) > bufferSize:
		*in = append(make([]byte, 0, bufferSize), rest...)
	default:
		*in = append(all[:0], rest...)
	}
	return err
}
