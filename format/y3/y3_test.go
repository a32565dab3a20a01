package y3_test

import (
	"testing"

	"github.com/skimwire/skimwire"
	"github.com/skimwire/skimwire/format/y3"
	"github.com/skimwire/skimwire/internal/formattest"
)

func TestPromises(t *testing.T) {
	for _, f := range []skimwire.Format{y3.PVar, y3.NVar} {
		t.Run(f.String(), func(t *testing.T) { formattest.Run(t, f, formattest.Sink(t)) })
	}
}
