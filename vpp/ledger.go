package vpp

import (
	"iter"
	"time"
)

// A call is a request that waits for its answer.
type call struct {
	route
	batch *batch  // told of the outcome; nil if nobody waits for that
	index int     // in the batch
	reply Message // to decode into, or nil
	queue *queue  // for the details, or nil
}

// A ledger holds the calls that are not yet answered. Contexts count up and VPP
// answers in order, so a context is a place in a ring.
type ledger struct {
	ring  []call // its length is a power of two
	first uint32 // the context of the oldest call in the ring
	count uint32
	// late holds the calls that a later one has overtaken. Either VPP has
	// ignored them, or a plugin is still at work.
	late map[uint32]*lateCall
}

type lateCall struct {
	call
	since time.Time
}

func (l *ledger) at(context uint32) *call { return &l.ring[context&uint32(len(l.ring)-1)] }

// push adds a call, and returns its context.
func (l *ledger) push(c *call) uint32 {
	if int(l.count) == len(l.ring) {
		old := *l
		l.ring = make([]call, max(2*len(l.ring), 16))
		for i := range l.count {
			*l.at(l.first + i) = *old.at(l.first + i)
		}
	}
	context := l.first + l.count
	*l.at(context) = *c
	l.count++
	return context
}

// match returns the call that a message answers, or nil. Any calls before that
// one are late from now on.
func (l *ledger) match(context uint32, id uint16) *call {
	answers := func(c *call) bool { return id == c.lastID || id == c.detailsID }
	if context-l.first < l.count && answers(l.at(context)) {
		for l.first != context {
			if l.late == nil {
				l.late = make(map[uint32]*lateCall)
			}
			l.late[l.first] = &lateCall{*l.at(l.first), time.Now()}
			l.pop()
		}
		return l.at(context)
	}
	if c := l.late[context]; c != nil && answers(&c.call) {
		c.since = time.Now()
		return &c.call
	}
	return nil
}

// remove forgets the call that match has just returned.
func (l *ledger) remove(context uint32) {
	if context == l.first {
		l.pop()
	} else {
		delete(l.late, context)
	}
}

func (l *ledger) pop() {
	*l.at(l.first) = call{}
	l.first++
	l.count--
}

func (l *ledger) all() iter.Seq[*call] {
	return func(yield func(*call) bool) {
		for _, c := range l.late {
			if !yield(&c.call) {
				return
			}
		}
		for i := range l.count {
			if !yield(l.at(l.first + i)) {
				return
			}
		}
	}
}
