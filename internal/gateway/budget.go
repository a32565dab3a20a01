package gateway

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

// A budget bounds the bytes that requests hold, and how many may wait for some.
type budget struct {
	bytes      *semaphore.Weighted
	size       int
	maxWaiting int64
	used       atomic.Int64
	waiting    atomic.Int64
}

func newBudget(size int) *budget {
	// One that waits may hold a small share, or have as much buffered by gRPC.
	return &budget{bytes: semaphore.NewWeighted(int64(size)), size: size, maxWaiting: int64(size / (128 << 10))}
}

// exhaust waits for every share to be returned, and gives out no more.
func (b *budget) exhaust() { _ = b.bytes.Acquire(context.Background(), int64(b.size)) }

// A share is what one request holds of the budget.
type share struct {
	*budget
	held int
}

// grow makes the share at least n bytes. It reports false if they do not come
// within the time given.
func (s *share) grow(ctx context.Context, n int, patience time.Duration) bool {
	more := int64(n - s.held)
	if more <= 0 {
		return true
	}
	if !s.bytes.TryAcquire(more) && (n > s.size || patience == 0 || !s.wait(ctx, more, patience)) {
		return false
	}
	s.used.Add(more)
	s.held = n
	return true
}

func (b *budget) wait(ctx context.Context, n int64, patience time.Duration) bool {
	defer b.waiting.Add(-1)
	if b.waiting.Add(1) > b.maxWaiting {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return b.bytes.Acquire(ctx, n) == nil
}

// shrink makes the share at most n bytes.
func (s *share) shrink(n int) {
	if less := int64(s.held - n); less > 0 {
		s.used.Add(-less)
		s.bytes.Release(less)
		s.held = n
	}
}

// cost is the share for a request of so many bytes: the body, the document
// that is made of it, the store's copy, and what the server spends on any request.
func cost(size int) int { return 3*size + 8<<10 }
