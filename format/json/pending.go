package json

import (
	"errors"

	"github.com/skimwire/skimwire/internal/core"
	"github.com/skimwire/skimwire/schema"
	"github.com/skimwire/skimwire/wire"
)

var errPending = errors.New("JSON cannot be read yet")

func (*format) NewReader(*core.Selection, wire.Limits) (core.Reader, error) { return nil, errPending }

func (*format) NewWalker(*schema.Message, []core.Route, wire.Limits) core.Walker { return nil }

func (*format) NewCutter(*schema.Message, wire.Limits) (core.Cutter, error) { return nil, errPending }

func (*format) Outline([]byte, *schema.Message, wire.Limits) ([]core.Piece, error) {
	return nil, errPending
}
