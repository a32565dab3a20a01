//go:build !unix

package stats

import (
	"context"
	"errors"
	"fmt"
	"os"
)

func receive(context.Context, string) (*os.File, error) {
	return nil, fmt.Errorf("reading VPP's stats segment on this system: %w", errors.ErrUnsupported)
}
