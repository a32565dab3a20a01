package vpp

import (
	"fmt"
	"time"
)

// A health is what a session knows of whether VPP is still answering.
type health struct {
	answers   uint64 // messages that belonged to a call
	counted   uint64 // answers, at the last check
	checked   time.Time
	silence   time.Duration // since the last answer
	nextProbe time.Duration // of silence
}

// checkHealth gives up on the calls that VPP has ignored, pings a silent VPP,
// and ends the session if it stays silent. It may unlock the session.
func (s *session) checkHealth(now time.Time) {
	patience := s.opts.patience()
	if s.err != nil || now.Sub(s.checked) < patience/8 {
		return
	}
	// Time in which this process did not run says nothing about VPP.
	s.silence += min(now.Sub(s.checked), patience/2)
	if s.answers != s.counted || s.checked.IsZero() || s.opts.Probe < 0 && s.calls.count == 0 {
		s.counted, s.silence, s.nextProbe = s.answers, 0, patience
	}
	s.checked = now
	for context, c := range s.calls.late {
		if now.Sub(c.since) >= patience {
			s.opts.Logger.Warn("VPP ignored a request", "message", c.request.Name)
			s.finish(&c.call, ErrIgnored)
			delete(s.calls.late, context)
		}
	}
	switch {
	case s.opts.Timeout > 0 && s.silence >= s.opts.Timeout && s.calls.count > 0:
		s.fail(fmt.Errorf("no answer for %v", s.opts.Timeout))
	case s.opts.Probe > 0 && s.silence >= s.nextProbe && s.table != firstTable:
		s.nextProbe = 2 * s.silence
		_ = s.post(ping, nil) // if this VPP has no ping, there is still the Timeout
	}
}
