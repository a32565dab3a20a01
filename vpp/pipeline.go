package vpp

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
)

// Sizes for the window of a pipeline.
const (
	// DefaultWindow keeps VPP busy, and seldom fills the socket.
	DefaultWindow = 256
	// BulkWindow is for loading large tables. It is quicker and takes far less
	// CPU, because replies pile up in VPP and leave in large writes. Other calls
	// then wait behind the whole window, and a program that dies without closing
	// its connection can leave VPP 26.06 spinning.
	BulkWindow = 32768
)

// A Pipeline sends requests without waiting for each reply. It is for one
// goroutine at a time; a connection may have many.
type Pipeline struct {
	conn   *Conn
	window int
	batch  batch

	// These last until the next Wait.
	s       *session // all the requests go to one VPP, or fail
	count   int
	refused []Failure // requests that never got into the batch
	err     error     // why no more can be sent
}

// Pipeline returns a pipeline that has at most window requests unanswered, or
// [DefaultWindow] if that is not positive.
func (c *Conn) Pipeline(window int) *Pipeline {
	if window <= 0 {
		window = DefaultWindow
	}
	return &Pipeline{conn: c, window: window}
}

// Send queues a request, which the caller may then reuse. Its reply is decoded
// into reply, which must be left alone until Wait returns. If reply is nil, only
// its retval is checked.
//
// Requests are written when enough have gathered, and Send blocks while the
// window is full. The failure of one request is for Wait to report. Send returns
// an error only if it is futile to go on: ctx has ended, or the connection has.
func (p *Pipeline) Send(ctx context.Context, req, reply Message) error {
	err := p.err
	if err == nil {
		err = checkCall(req.VPPInfo(), reply)
	}
	if err == nil {
		err = p.batch.add(p.session().table, req, call{batch: &p.batch, index: p.count, reply: reply})
	}
	if err != nil {
		p.refused = append(p.refused, Failure{p.count, about(req.VPPInfo(), err)})
	}
	p.count++
	return p.flushIfFull(ctx)
}

// Dump is like [Conn.Dump], but queues the request at once, and its result is
// good for one loop. That loop, before or after Wait, reports its errors: they
// are not Wait's, and it has no index.
func (p *Pipeline) Dump(ctx context.Context, req, details Message) iter.Seq[error] {
	d, err := newDump(p.session(), req, details)
	if err = cmp.Or(p.err, err); err == nil {
		err = p.batch.add(d.s.table, &d.req, call{batch: &p.batch, index: noIndex, queue: d.queue})
		_ = p.flushIfFull(ctx) // the queue is told
	}
	return func(yield func(error) bool) {
		if err == nil {
			_ = p.Flush(ctx)
			err = d.each(ctx, yield)
		}
		if err != nil {
			yield(about(d.req.Info, err))
		}
		err = errSpent
	}
}

const noIndex = -1

var errSpent = errors.New("a pipelined dump is good for one loop")

func (p *Pipeline) session() *session {
	if p.s == nil {
		p.s = p.conn.current.Load()
	}
	return p.s
}

func (p *Pipeline) flushIfFull(ctx context.Context) error {
	if len(p.batch.unsent) < (p.window+1)/2 && len(p.batch.frames) < maxBatch {
		return p.err
	}
	return p.Flush(ctx)
}

// Flush writes the queued requests as soon as the window has room for them, and
// does not wait for their replies. Its error is like that of Send.
func (p *Pipeline) Flush(ctx context.Context) error {
	s, b := p.s, &p.batch
	if len(b.unsent) == 0 {
		return p.err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if p.err = ctx.Err(); p.err != nil {
		s.abandon(b, p.err)
	} else if p.err = s.settle(ctx, b, p.window-len(b.unsent)); p.err == nil {
		s.submit(b)
		p.err = s.refusal()
	}
	return p.err
}

// Wait returns when each request has its outcome: nil if all succeeded, and else
// a [*PipelineError]. If ctx ends first, those that are still unanswered fail
// with its error. The pipeline is then as new.
func (p *Pipeline) Wait(ctx context.Context) error {
	_ = p.Flush(ctx) // each request has its own copy of the error
	s := p.session()
	s.mu.Lock()
	_ = s.settle(ctx, &p.batch, 0)
	failures := append(p.batch.failures, p.refused...)
	p.batch.failures = nil
	s.mu.Unlock()
	p.s, p.count, p.refused, p.err = nil, 0, nil, nil

	failures = slices.DeleteFunc(failures, func(f Failure) bool { return f.Index == noIndex })
	if len(failures) == 0 {
		return nil
	}
	slices.SortFunc(failures, func(a, b Failure) int { return cmp.Compare(a.Index, b.Index) })
	return &PipelineError{failures}
}
