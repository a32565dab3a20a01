package y3codec

import (
	"context"
	"io"
	"time"
)

// A contextReader stops waiting for a Read once its context is done. Not every
// reader can be interrupted, so the reads are made by a goroutine.
type contextReader struct {
	ctx      context.Context
	r        io.Reader
	requests chan []byte
	results  chan readResult
}

type readResult struct {
	n   int
	err error
}

func newContextReader(ctx context.Context, r io.Reader) *contextReader {
	c := &contextReader{ctx, r, make(chan []byte, 1), make(chan readResult, 1)}
	go func() {
		for p := range c.requests {
			n, err := r.Read(p)
			c.results <- readResult{n, err}
		}
	}()
	return c
}

// Read may still write to p after it has returned the context's cause.
func (c *contextReader) Read(p []byte) (int, error) {
	if c.ctx.Err() != nil {
		return 0, context.Cause(c.ctx)
	}
	c.requests <- p
	select {
	case result := <-c.results:
		return result.n, result.err
	case <-c.ctx.Done():
	}
	cause := context.Cause(c.ctx)
	switch r := c.r.(type) {
	case interface{ SetReadDeadline(time.Time) error }:
		_ = r.SetReadDeadline(time.Unix(1, 0)) // if it has none, the Read ends in its own time
	case *io.PipeReader:
		_ = r.CloseWithError(cause) // it never fails
	}
	return 0, cause
}

// stop ends the goroutine, once any Read has returned.
func (c *contextReader) stop() { close(c.requests) }
