package vpp

import (
	"context"
	"errors"
	"iter"
	"os"
	"slices"
	"sync"
)

// A Subscription receives events of one type, from when it is made until it is
// closed or the connection is lost.
type Subscription[T any] struct {
	s     *session
	info  *Info
	fresh func() (*T, Message)
	queue queue
	close func() error
}

// Subscribe listens for events of the type of event, which must be an empty
// message, and asks VPP for them with the request want.
//
// It sets the request's enable field, and its pid if that is zero. Equal
// requests on one connection are sent once, and undone when the last of their
// subscriptions is closed. If want is nil, nothing is sent. A subscription gets
// every event of its type that reaches the connection, whoever asked for it.
func Subscribe[T any, P interface {
	*T
	Message
}](ctx context.Context, c *Conn, want Message, event P) (*Subscription[T], error) {
	s, empty := c.current.Load(), *event
	sub := &Subscription[T]{s: s, info: event.VPPInfo(), queue: queue{events: true}}
	sub.fresh = func() (*T, Message) {
		v := new(empty)
		return v, P(v)
	}
	// An event may come before the reply.
	stopListening, err := s.listen(sub.info, &sub.queue)
	if err != nil {
		return nil, about(sub.info, err)
	}
	undo := func() error { return nil }
	if want != nil {
		if undo, err = s.want(ctx, want); err != nil {
			stopListening()
			return nil, err
		}
	}
	sub.close = sync.OnceValue(func() error {
		stopListening()
		return undo()
	})
	return sub, nil
}

// Events yields the events in order, for one loop at a time. A later loop goes
// on where the last one left off.
//
// An [*OverflowError] stands where events are missing, and a decoding error for
// an event that is malformed; the loop goes on after those. It ends without an
// error once the subscription is closed, and with one when ctx ends or the
// connection does.
func (sub *Subscription[T]) Events(ctx context.Context) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		for more := true; more; {
			var event *T
			msg, err := sub.queue.next(ctx, sub.s)
			if errors.Is(err, errUnsubscribed) {
				return
			}
			if _, overflow := errors.AsType[*OverflowError](err); err != nil {
				more, err = overflow, about(sub.info, err)
			} else {
				v, m := sub.fresh()
				if err = decode(m, msg, sub.s.opts.MaxSize); err == nil {
					event = v
				}
			}
			more = yield(event, err) && more
		}
	}
}

// Close ends the subscription. Events that have arrived can still be taken. It
// may be called from any goroutine, and more than once.
func (sub *Subscription[T]) Close() error { return sub.close() }

var errUnsubscribed = errors.New("unsubscribed")

// listen locks the session, and has events go to q until stop is called.
func (s *session) listen(event *Info, q *queue) (stop func(), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.refusal(); err != nil {
		return nil, err
	}
	id, err := s.table.id(event)
	if err != nil {
		return nil, err
	}
	s.listeners[id] = append(s.listeners[id], q)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.listeners[id] = slices.DeleteFunc(s.listeners[id], func(other *queue) bool { return other == q })
		q.end(s, errUnsubscribed)
	}, nil
}

// A want is a request for events, in the forms that turn them on and off.
type want struct {
	on, off *Raw   // off is nil if there is no such form
	key     string // equal for requests that VPP takes for the same
}

func newWant(req Message) (want, error) {
	info := req.VPPInfo()
	msg, err := encode(nil, req, info)
	if err != nil {
		return want{}, about(info, err)
	}
	w := want{on: &Raw{info, msg}}
	if info.PID != 0 && be.Uint32(msg[info.PID:]) == 0 { // some of VPP takes 0 for nobody
		be.PutUint32(msg[info.PID:], uint32(os.Getpid()))
	}
	if info.Enable != 0 {
		w.off = &Raw{info, slices.Clone(msg)}
		w.on.Bytes[info.Enable], w.off.Bytes[info.Enable] = 1, 0
	}
	key := slices.Clone(msg)
	for _, at := range []int{info.ClientIndex, info.Context, info.PID} {
		if at != 0 {
			clear(key[at:][:4])
		}
	}
	w.key = info.Name + " " + string(key[2:])
	return w, nil
}

// want sends a request for events, unless an equal one is in force.
func (s *session) want(ctx context.Context, req Message) (undo func() error, err error) {
	w, err := newWant(req)
	if err != nil {
		return nil, err
	}
	select {
	case s.subscribing <- struct{}{}:
		defer func() { <-s.subscribing }()
	case <-ctx.Done():
		return nil, about(w.on.Info, ctx.Err())
	}
	if s.wants[w.key] == 0 {
		if err := s.call(ctx, w.on, nil); err != nil {
			if w.off != nil && errors.Is(err, ctx.Err()) { // VPP may yet act on it
				s.mu.Lock()
				defer s.mu.Unlock()
				_ = s.post(w.off, nil)
			}
			return nil, err
		}
	}
	s.wants[w.key]++
	return func() error { return s.unwant(w) }, nil
}

// unwant locks the session, and turns events off unless others still want them.
func (s *session) unwant(w want) error {
	ctx, cancel := context.WithTimeout(context.Background(), s.opts.CloseTimeout)
	defer cancel()
	select {
	case s.subscribing <- struct{}{}:
		defer func() { <-s.subscribing }()
	case <-ctx.Done():
		// The request stays counted, so a later subscription shares it.
		return about(w.on.Info, ctx.Err())
	}
	if s.wants[w.key]--; s.wants[w.key] > 0 {
		return nil
	}
	if delete(s.wants, w.key); w.off == nil {
		return nil
	}
	err := s.call(ctx, w.off, nil)
	if errors.Is(err, ErrClosed) || errors.Is(err, ErrDisconnected) {
		return nil // VPP has forgotten it
	}
	return err
}
