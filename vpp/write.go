package vpp

import (
	"context"
	"slices"
	"sync"
)

// A writer is the state of a session's writing, which one goroutine does at a
// time. No caller blocks in a write: what the socket has no room for is left to
// drain, so a frame is finished whatever becomes of its caller.
type writer struct {
	writing  bool
	out      []byte // waits for the write that is under way
	writeErr error
}

// A batch is requests that are written together and waited for together.
type batch struct {
	// These belong to the batch's owner.
	frames  []byte
	unsent  []outgoing
	table   *table // that route is from
	route   route  // of the last request
	closing bool   // it may be sent while the session closes

	// These are guarded by the session's lock.
	sleeper
	pending  int // calls in the ledger
	goal     int // of pending, at which to wake the owner
	failures []Failure
}

// An outgoing is a call, with the places in its frames that take its context.
type outgoing struct {
	call
	contextAt, pingContextAt int
}

// add encodes a request, for the call c.
func (b *batch) add(t *table, req Message, c call) (err error) {
	info := req.VPPInfo()
	if b.table != t || b.route.request != info {
		b.table = nil
		if b.route, err = t.route(info); err != nil {
			return err
		}
		b.table = t
	}
	c.route = b.route
	o := outgoing{call: c, contextAt: len(b.frames) + headerSize + info.Context}
	if b.frames, err = appendFrame(b.frames, req, info, c.id, t.clientIndex); err != nil {
		return err
	}
	if c.pingID != 0 {
		o.pingContextAt = len(b.frames) + headerSize + pingInfo.Context
		b.frames, _ = appendFrame(b.frames, ping, pingInfo, c.pingID, t.clientIndex) // a ping always encodes
	}
	b.unsent = append(b.unsent, o)
	return nil
}

// submit sends a batch's requests, or fails them.
func (s *session) submit(b *batch) {
	err := s.refusal()
	if b.closing {
		err = s.err
	}
	s.enter(b, err)
	if err == nil && len(b.frames) > 0 {
		s.write(b.frames)
	}
	b.frames = b.frames[:0]
}

// enter moves a batch's calls to the ledger or, given an error, finishes them.
func (s *session) enter(b *batch, err error) {
	for i := range b.unsent {
		o := &b.unsent[i]
		if o.batch != nil {
			b.pending++
		}
		if err != nil || o.last == nil {
			s.finish(&o.call, err)
			continue
		}
		s.expectAnswer(o.lastID, o.last)
		if o.detailsID != 0 {
			s.expectAnswer(o.detailsID, o.request.Details)
		}
		context := s.calls.push(&o.call)
		be.PutUint32(b.frames[o.contextAt:], context)
		if o.pingID != 0 {
			be.PutUint32(b.frames[o.pingContextAt:], context)
		}
	}
	clear(b.unsent)
	b.unsent = b.unsent[:0]
}

func (s *session) expectAnswer(id uint16, info *Info) {
	if short := int(id) + 1 - len(s.contextAt); short > 0 {
		s.contextAt = append(s.contextAt, make([]int, short)...)
	}
	s.contextAt[id] = info.Context
}

// settle waits, with the session locked, until no more than goal of a batch's
// calls are pending. If ctx ends first, it fails them all.
func (s *session) settle(ctx context.Context, b *batch, goal int) error {
	b.goal = goal
	err := s.await(ctx, &b.sleeper, func() bool { return b.pending <= goal })
	if err != nil {
		s.abandon(b, err)
	}
	return err
}

// abandon fails a batch's calls, sent or not, and lets go of their replies.
func (s *session) abandon(b *batch, err error) {
	for c := range s.calls.all() {
		if c.batch == b {
			s.finish(c, err)
		}
	}
	s.enter(b, err)
	b.frames = b.frames[:0]
}

// write sends frames after all that came before. It may unlock the session.
func (s *session) write(frames []byte) {
	if s.opts.Trace != nil {
		s.traceSent(frames)
	}
	switch {
	case s.writeErr != nil:
		return
	case s.writing:
		s.out = append(s.out, frames...)
		return
	}
	s.writing = true
	s.mu.Unlock()
	n, err := s.sock.tryWrite(frames)
	s.mu.Lock()
	if s.out = slices.Insert(s.out, 0, frames[n:]...); s.wrote(err) {
		s.workers.Go(s.drain)
	}
}

// drain locks the session, and writes until nothing is left.
func (s *session) drain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	var frames []byte
	for more := true; more; {
		frames, s.out = s.out, frames[:0]
		s.mu.Unlock()
		err := s.sock.write(frames)
		s.mu.Lock()
		more = s.wrote(err)
	}
	if cap(frames) > cap(s.out) && cap(frames) <= 2*maxBatch {
		s.out = frames[:0]
	}
}

// wrote notes the end of a write, and reports whether there is more to write.
func (s *session) wrote(err error) bool {
	if err != nil {
		// The replies that came before the fault are still to be read. After
		// them the reader finds the end of the file, and ends the session.
		s.writeErr, s.out = err, nil
		s.sock.closeRead()
	}
	s.writing = len(s.out) > 0 && s.err == nil
	return s.writing
}

func (s *session) traceSent(frames []byte) {
	for len(frames) > 0 {
		msg := frames[headerSize:][:be.Uint32(frames[lengthAt:])]
		s.opts.Trace(Frame{Sent: true, Name: s.table.name(msg), Message: msg})
		frames = frames[headerSize+len(msg):]
	}
}

var batches = sync.Pool{New: func() any { return new(batch) }}

// release returns a batch that has nothing pending to the pool.
func (b *batch) release() {
	if cap(b.frames) <= bufferSize {
		b.failures = nil
		batches.Put(b)
	}
}

// call sends one request, and waits for its reply.
func (s *session) call(ctx context.Context, req, reply Message) error {
	b := batches.Get().(*batch)
	defer b.release()
	err := checkCall(req.VPPInfo(), reply)
	if err == nil {
		err = ctx.Err()
	}
	if err == nil {
		err = b.add(s.table, req, call{batch: b, reply: reply})
	}
	if err != nil {
		return about(req.VPPInfo(), err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.submit(b)
	if _ = s.settle(ctx, b, 0); len(b.failures) > 0 {
		return b.failures[0].Err
	}
	return nil
}

// post sends one request, and does not wait. Its answer goes to q, if that is
// not nil.
func (s *session) post(req Message, q *queue) error {
	b := batches.Get().(*batch)
	defer b.release()
	err := b.add(s.table, req, call{queue: q})
	if err == nil {
		s.submit(b)
	}
	return err
}
