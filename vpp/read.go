package vpp

import (
	"cmp"
	"context"
	"time"
)

// A reader is the state of a session's reading, which one goroutine does at a
// time. A caller that finds nobody reading reads for itself, which saves waking
// a second thread. Otherwise it sleeps, and serve reads for all who do.
type reader struct {
	in       inbox
	reading  bool
	behind   bool   // the last read left bytes in the socket
	reads    uint64 // that have ended
	sleeping int
	wakes    uint64
}

// A sleeper is a goroutine's place to wait while another reads.
type sleeper struct {
	bell   chan struct{}
	asleep bool
}

// tick is how long a caller waits in a read, deaf to its context, before it
// leaves the reading to serve, and how often serve looks whether anybody reads.
const tick = 5 * time.Millisecond

// await returns when ready is true or ctx is done. It is called with the session
// locked, and whoever makes ready true must wake w.
func (s *session) await(ctx context.Context, w *sleeper, ready func() bool) (err error) {
	for patient := true; !ready(); {
		if err = ctx.Err(); err != nil {
			break
		}
		if patient && !s.reading {
			patient = s.read(readPlan{spin: s.opts.Spin, limit: tick})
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

// A readPlan says how to wait for bytes.
type readPlan struct {
	nap   time.Duration // first sleep, while they gather
	spin  time.Duration // then poll
	limit time.Duration // then block
}

// nap returns how long to leave VPP to work through many calls. Waking a reader
// for each reply costs VPP more than most requests do, and once the socket is
// full it writes its replies in bulk. No VPP is done with them all by then.
func (s *session) nap() time.Duration {
	const fewCalls, perCall = 64, 200 * time.Nanosecond
	if s.calls.count < fewCalls || s.behind {
		return 0
	}
	return min(time.Duration(s.calls.count)*perCall, tick)
}

// read reads once, with the session unlocked, and dispatches what came. It
// reports false if nothing did.
func (s *session) read(plan readPlan) bool {
	s.reading, plan.nap = true, s.nap()
	s.mu.Unlock()
	space := s.in.space()
	n, err := s.sock.read(space, plan)
	s.mu.Lock()
	s.reading, s.behind = false, n == len(space)
	s.reads++
	if err == nil {
		err = s.in.deliver(n, s.opts.MaxSize, s.dispatch)
	}
	if err != nil {
		s.fail(cmp.Or(s.writeErr, err))
	}
	return n > 0
}

// serve runs as long as the session. It reads when callers sleep or none comes,
// and checks on VPP's health.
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
		if ticked && s.reads == seen || s.sleeping > 0 {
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
		s.read(readPlan{limit: max(s.opts.checkPeriod(), tick)})
		s.checkHealth(time.Now())
	}
}
