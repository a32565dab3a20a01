package msgpack_test

import (
	"testing"

	"github.com/skimwire/skimwire/format/msgpack"
	"github.com/skimwire/skimwire/internal/formattest"
	"github.com/skimwire/skimwire/schema"
)

func TestPromises(t *testing.T) {
	for _, m := range []*schema.Message{formattest.Sink(t), formattest.Record(t), formattest.Node(t)} {
		t.Run(m.Name, func(t *testing.T) { formattest.Run(t, msgpack.Format, m) })
	}
}
