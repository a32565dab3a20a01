package vpp

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"
)

// A reader is the state of a session's reading, which one goroutine does at a
// time. A caller that finds nobody reading reads for itself, which saves waking
// a second thread. Otherwise it sleeps, and serve reads for all who do.
type reader struct {
	in       inbox
	reading  bool
	reads    uint64 // that have ended
	sleeping int
	wakes    uint64
}

// A sleeper is a goroutine's place to wait while another reads.
type sleeper struct {
	bell   chan struct{}
	asleep bool
}

// tick is how often serve looks at a session that callers are reading. It bounds
// how long such a caller is deaf to its context.
const tick = 5 * time.Millisecond

// await returns when ready is true or ctx is done. It is called with the session
// locked, and whoever makes ready true must wake w.
func (s *session) await(ctx context.Context, w *sleeper, ready func() bool) (err error) {
	for patient := true; !ready(); {
		if err = ctx.Err(); err != nil {
			break
		}
		if patient && !s.reading {
			patient = s.read(s.opts.Spin)
		} else {
			s.sleep(ctx, w)
		}
	}
	s.handOver()
	return err
}

func (s *session) sleep(ctx context.Context, w *sleeper) {
	if w.bell == nil {
		w.bell = make(chan struct{}, 1)
	}
	w.asleep = true
	s.sleeping++
	s.handOver()
	s.mu.Unlock()
	select {
	case <-w.bell:
	case <-ctx.Done():
	}
	s.mu.Lock()
	if w.asleep {
		w.asleep = false
		s.sleeping--
	}
}

func (s *session) wake(w *sleeper) {
	if w.asleep {
		w.asleep = false
		s.sleeping--
		s.wakes++
		ring(w.bell)
	}
}

func ring(bell chan struct{}) {
	select {
	case bell <- struct{}{}:
	default:
	}
}

// handOver sees to it that somebody reads while anybody sleeps.
func (s *session) handOver() {
	if s.sleeping > 0 && !s.reading {
		ring(s.kick)
	}
}

// read reads once, with the session unlocked, and dispatches what came. It
// reports false if it was interrupted.
func (s *session) read(spin time.Duration) bool {
	s.reading = true
	s.mu.Unlock()
	n, err := s.sock.read(s.in.space(), spin)
	s.mu.Lock()
	s.reading = false
	s.reads++
	switch {
	case err == nil:
		err = s.in.deliver(n, s.opts.MaxSize, s.dispatch)
	case errors.Is(err, os.ErrDeadlineExceeded):
		_ = s.sock.SetReadDeadline(time.Time{}) // if this fails, so does the next read
		return false
	}
	if err != nil {
		s.fail(cmp.Or(s.writeErr, err))
	}
	return true
}

// serve runs as long as the session. It reads when callers sleep or none comes,
// relieves a caller whose read takes long, and checks on VPP's health.
func (s *session) serve() {
	timer := time.NewTimer(tick)
	defer timer.Stop()
	for seen := uint64(0); ; {
		ticked := false
		select {
		case <-s.dead:
			return
		case <-s.kick:
		case <-timer.C:
			ticked = true
		}
		s.mu.Lock()
		switch quiet := ticked && s.reads == seen; {
		case quiet && s.reading:
			_ = s.sock.SetReadDeadline(time.Unix(1, 0))
		case quiet || s.sleeping > 0:
			s.standIn()
		}
		if ticked {
			s.checkHealth(time.Now())
			seen = s.reads
			timer.Reset(tick)
		}
		s.mu.Unlock()
	}
}

// standIn reads until it has woken the last sleeper, which may well be back soon
// to read for itself.
func (s *session) standIn() {
	for wakes := s.wakes; s.err == nil && !s.reading && (s.wakes == wakes || s.sleeping > 0); {
		_ = s.sock.SetReadDeadline(time.Now().Add(s.opts.patience() / 4))
		s.read(0)
		s.checkHealth(time.Now())
	}
}
