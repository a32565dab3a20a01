package vpp

import (
	"context"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/skimwire/skimwire/wire/fixedwire"
)

// A session is one connection to VPP, from its handshake to its end. A [Conn]
// that reconnects starts another, so nothing meant for one reaches the next.
//
// Unless they say otherwise, methods that take a context lock the session
// themselves, and the others are called with it locked.
type session struct {
	opts    *Options
	sock    *socket
	table   *table        // changes once, before the session is shared with callers
	kick    chan struct{} // asks serve to read
	dead    chan struct{} // closed when err is set
	workers sync.WaitGroup

	subscribing chan struct{}  // a lock on wants that a context can give up on
	wants       map[string]int // how many subscriptions share each request

	mu        sync.Mutex
	err       error // why the session ended
	closing   bool
	calls     ledger
	contextAt []int // by id: where an answer has its context, or 0
	listeners map[uint16][]*queue
	reader
	writer
	health
}

// openSession connects and shakes hands.
func openSession(ctx context.Context, path string, opts *Options) (*session, error) {
	hello, err := fixedwire.AppendText(make([]byte, 6), opts.Name, nameSize, nameSize-1)
	if err != nil {
		return nil, fmt.Errorf("the client's name: %w", err)
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", path)
	if err != nil {
		return nil, err
	}
	sock, err := newSocket(conn.(*net.UnixConn))
	if err != nil {
		return nil, err
	}
	s := newSession(sock, opts)
	s.workers.Go(s.serve)

	reply := Raw{Info: createInfo.Reply}
	var t *table
	if err = s.call(ctx, &Raw{createInfo, hello}, &reply); err == nil {
		t, err = parseTable(reply.Bytes)
	}
	if err != nil {
		s.stop()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	s.mu.Lock()
	s.table = t
	s.mu.Unlock()
	opts.Logger.Info("connected to VPP", "socket", path, "messages", len(t.keys))
	return s, nil
}

func newSession(sock *socket, opts *Options) *session {
	return &session{
		opts: opts, sock: sock, table: firstTable,
		kick: make(chan struct{}, 1), dead: make(chan struct{}), subscribing: make(chan struct{}, 1),
		wants: make(map[string]int), listeners: make(map[uint16][]*queue),
		calls: ledger{first: 1}, health: health{checked: time.Now()},
	}
}

// dispatch hands a message from VPP to whoever waits for it.
func (s *session) dispatch(msg []byte) {
	if s.opts.Trace != nil {
		s.opts.Trace(Frame{Name: s.table.name(msg), Message: msg})
	}
	id := be.Uint16(msg)
	if int(id) < len(s.contextAt) && s.contextAt[id] != 0 {
		if context, ok := field(msg, s.contextAt[id]); ok {
			if c := s.calls.match(context, id); c != nil {
				if s.answer(c, id, msg) {
					s.calls.remove(context)
				}
				return
			}
		}
	}
	for _, q := range s.listeners[id] {
		q.push(s, msg)
	}
	if len(s.listeners[id]) == 0 {
		s.stray(msg)
	}
}

// stray takes a message that nobody waits for. Some of VPP's dumps give their
// entries the wrong id, and must not pass for empty.
func (s *session) stray(msg []byte) {
	name := s.table.name(msg)
	s.opts.Logger.Debug("nobody waits for a message from VPP", "message", name)
	if s.calls.count == 0 {
		return
	}
	c := s.calls.at(s.calls.first)
	if c.queue == nil || name == c.request.Name+"_reply" { // a few dumps have one, outside their service
		return
	}
	if context, ok := field(msg, c.request.Details.Context); ok && context == s.calls.first {
		c.queue.missed = fmt.Errorf("VPP answered with %s, not %s", name, c.request.Details.Name)
	}
}

// answer takes one message of a call's answer, and reports whether it is the last.
func (s *session) answer(c *call, id uint16, msg []byte) bool {
	s.answers++
	if id != c.lastID {
		c.queue.push(s, msg)
		return false
	}
	err := retvalOf(msg, c.last)
	if c.reply != nil {
		if bad := decode(c.reply, msg, s.opts.MaxSize); err == nil {
			err = bad
		}
	}
	if c.queue != nil && c.last.Cursor != 0 {
		c.queue.cursor, c.queue.hasCursor = field(msg, c.last.Cursor)
	}
	s.finish(c, err)
	return true
}

// finish gives a call its outcome. Whatever comes for it later is discarded.
func (s *session) finish(c *call, err error) {
	if c.queue != nil {
		c.queue.end(s, err)
	}
	if b := c.batch; b != nil {
		if err != nil {
			b.failures = append(b.failures, Failure{c.index, about(c.request, err)})
		}
		if b.pending--; b.pending == b.goal {
			s.wake(&b.sleeper)
		}
	}
	c.batch, c.reply = nil, nil
}

// fail ends the session, and all that waits on it.
func (s *session) fail(cause error) {
	if s.err != nil {
		return
	}
	s.err = ErrClosed
	if !s.closing {
		s.err = fmt.Errorf("%w: %w", ErrDisconnected, cause)
		s.lastWords()
	}
	s.sock.close()
	for c := range s.calls.all() {
		s.finish(c, s.err)
	}
	for _, queues := range s.listeners {
		for _, q := range queues {
			q.end(s, s.err)
		}
	}
	s.calls = ledger{}
	close(s.dead)
}

// refusal returns the reason why no request may be sent, if there is one.
func (s *session) refusal() error {
	if s.closing {
		return ErrClosed
	}
	return s.err
}

// goodbye returns the request that ends a session. VPP can spin for ever on a
// socket that was closed without it.
func (s *session) goodbye() Message {
	return &Raw{deleteInfo, be.AppendUint32(make([]byte, requestHeader), s.table.clientIndex)}
}

// lastWords says goodbye to a VPP that is given up on, if that takes no waiting.
func (s *session) lastWords() {
	var b batch
	if !s.writing && b.add(s.table, s.goodbye(), call{}) == nil {
		_, _ = s.sock.tryWrite(b.frames) // VPP has most likely gone
	}
}

// close locks the session, and ends it in good order within its CloseTimeout.
func (s *session) close() error {
	defer s.stop()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing = true; s.err != nil {
		return nil
	}
	say := func(req Message) error {
		ctx, cancel := context.WithTimeout(context.Background(), s.opts.CloseTimeout/2)
		defer cancel()
		b := batch{closing: true}
		if err := b.add(s.table, req, call{batch: &b}); err != nil {
			return err
		}
		s.submit(&b)
		return about(req.VPPInfo(), s.settle(ctx, &b, 0))
	}
	if s.calls.count > 0 {
		_ = say(ping) // VPP drops the replies that it still holds when it is told goodbye
	}
	return say(s.goodbye())
}

// stop locks the session, ends it, and waits for its goroutines.
func (s *session) stop() {
	s.mu.Lock()
	s.closing = true
	s.fail(nil)
	s.mu.Unlock()
	s.workers.Wait()
}
