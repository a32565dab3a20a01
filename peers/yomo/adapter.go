package yomo

import (
	"io"

	"github.com/yomorun/yomo/core/frame"

	"github.com/skimwire/skimwire/wire"
	"github.com/skimwire/skimwire/y3codec/yomoframe"
)

// Codec is a frame.Codec and a frame.PacketReadWriter.
type Codec struct{ Limits wire.Limits }

// Encode returns a frame's bytes.
func (Codec) Encode(f frame.Frame) ([]byte, error) { return yomoframe.Append(nil, convert(f)) }

// Decode fills a frame from its bytes.
func (Codec) Decode(b []byte, f frame.Frame) error { return yomoframe.Decode(b, convert(f)) }

// ReadPacket reads a frame's bytes.
func (c Codec) ReadPacket(r io.Reader) (frame.Type, []byte, error) {
	t, b, err := yomoframe.ReadPacket(r, c.Limits)
	return frame.Type(t), b, err
}

// WritePacket writes a frame's bytes.
func (Codec) WritePacket(w io.Writer, _ frame.Type, b []byte) error {
	_, err := w.Write(b)
	return err
}

func convert(f frame.Frame) yomoframe.Frame {
	switch f := f.(type) {
	case *frame.DataFrame:
		return (*yomoframe.Data)(f)
	case *frame.HandshakeFrame:
		return (*yomoframe.Handshake)(f)
	case *frame.HandshakeAckFrame:
		return (*yomoframe.HandshakeAck)(f)
	case *frame.RejectedFrame:
		return (*yomoframe.Rejected)(f)
	case *frame.GoawayFrame:
		return (*yomoframe.Goaway)(f)
	case *frame.ConnectToFrame:
		return (*yomoframe.ConnectTo)(f)
	}
	return nil
}
