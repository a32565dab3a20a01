package grpccodec_test

import (
	"testing"

	"google.golang.org/grpc/mem"

	"github.com/skimwire/skimwire/grpccodec"
	"github.com/skimwire/skimwire/wellknown/wkt"
	"github.com/skimwire/skimwire/wire"
	"github.com/skimwire/skimwire/wire/pbwire"
)

func TestOnlyGRPCLimitsSize(t *testing.T) {
	head := pbwire.AppendVarint(pbwire.AppendTag(nil, 1, pbwire.Bytes), wire.DefaultMaxSize)
	var m wkt.BytesValue
	err := grpccodec.Codec.Unmarshal(mem.BufferSlice{mem.SliceBuffer(head), make(mem.SliceBuffer, wire.DefaultMaxSize)}, &m)
	if err != nil || len(m.Value) != wire.DefaultMaxSize {
		t.Errorf("got %d bytes, %v", len(m.Value), err)
	}
}
