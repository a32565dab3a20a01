package vpp

import (
	"cmp"
	"context"
	"io"
)

// A queue holds the details of a dump, or the events of a subscription, until
// the application takes them. The reader never waits for it.
type queue struct {
	events bool // it goes on after an overflow

	// These are guarded by the session's lock.
	sleeper
	waiting   []byte // messages, each after its length
	lost      int    // events that were dropped after those in waiting
	err       error  // what follows waiting: io.EOF for a clean end
	missed    error  // why a dump lacks entries, though it may end cleanly
	cursor    uint32 // from the reply that ended a cursor stream
	hasCursor bool

	// These belong to the consumer.
	taken     []byte
	pos       int
	takenLost int
}

func (q *queue) push(s *session, msg []byte) {
	switch full := len(q.waiting) > 0 && len(msg)+4 > s.opts.MaxQueued-len(q.waiting); {
	case q.err != nil:
	case q.lost > 0 || full && q.events:
		q.lost++
	case full:
		q.end(s, &OverflowError{})
	default:
		q.waiting = append(be.AppendUint32(q.waiting, uint32(len(msg))), msg...)
		s.wake(&q.sleeper)
	}
}

// end stops the queue, which keeps what it has. A nil error is a clean end.
func (q *queue) end(s *session, err error) {
	if q.err == nil {
		q.err = cmp.Or(err, q.missed, io.EOF)
		s.wake(&q.sleeper)
	}
}

// discard locks the session, and drops what is in the queue or comes for it.
func (q *queue) discard(s *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	q.end(s, ErrClosed)
	q.waiting, q.lost = nil, 0
}

// next returns the next message, which is valid until it is called again.
func (q *queue) next(ctx context.Context, s *session) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if q.pos == len(q.taken) {
		if err := q.refill(ctx, s); err != nil {
			return nil, err
		}
	}
	msg := q.taken[q.pos+4:][:be.Uint32(q.taken[q.pos:])]
	q.pos += 4 + len(msg)
	return msg, nil
}

// refill takes all the messages that wait, or returns what comes in their stead.
func (q *queue) refill(ctx context.Context, s *session) error {
	if lost := q.takenLost; lost > 0 {
		q.takenLost = 0
		return &OverflowError{lost}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.await(ctx, &q.sleeper, func() bool { return len(q.waiting) > 0 || q.err != nil }); err != nil {
		return err
	}
	if len(q.waiting) == 0 {
		return q.err
	}
	if cap(q.taken) > 2*bufferSize {
		q.taken = nil
	}
	q.taken, q.waiting, q.pos = q.waiting, q.taken[:0], 0
	q.takenLost, q.lost = q.lost, 0
	return nil
}
