// Package pipeline runs a job on a stream's messages on several cores, and
// writes the results in the stream's order.
//
// There are no stages. Each worker reads a batch, works on it, and writes it
// when its turn comes, so a batch's bytes stay in one core's cache, and memory
// is bounded by the number of workers.
package pipeline

import (
	"io"
	"sync"

	"github.com/skimwire/skimwire/stream"
)

// A Source gives batches of messages, as a [stream.Reader] does.
type Source interface {
	ReadBatch(*stream.Batch) error
	// Oversize returns the bytes of the last message, if it was too large to hold.
	Oversize() io.Reader
}

// A Job turns messages into rows. Each worker has its own.
type Job interface {
	Do(out *Output, m *stream.Message)
}

// A LargeJob can also work on a message that is too large to hold.
type LargeJob interface {
	Job
	DoLarge(out *Output, r io.Reader)
}

// Config describes a run.
type Config struct {
	Source Source
	Jobs   []Job // at least one
	Out    io.Writer
	Limit  int64 // stop after so many rows, if it is not 0
	// Skip, if set, is told of each bad message, in order, and the run goes on.
	Skip func(error)
}

// Run runs the jobs, and returns the number of rows written. The rows before a
// fault are written. If it ends early, a worker may still be waiting for input.
func Run(c Config) (rows int64, err error) {
	r := &run{Config: c, ended: make(chan struct{})}
	r.turned.L = &r.writing
	for _, job := range c.Jobs {
		go r.work(job)
	}
	<-r.ended
	return r.rows, r.err
}

type run struct {
	Config

	reading sync.Mutex
	batches int64 // read so far
	drained bool

	writing sync.Mutex
	turned  sync.Cond
	turn    int64 // the batch that may write
	over    bool
	ended   chan struct{} // closed when over is set

	// Only the worker whose turn it is touches these.
	rows int64
	err  error
}

func (r *run) work(job Job) {
	var batch stream.Batch
	out := &Output{run: r}
	large, _ := job.(LargeJob)
	for !out.stopped {
		r.reading.Lock()
		if r.drained {
			r.reading.Unlock()
			return
		}
		err := r.Source.ReadBatch(&batch)
		out.batch, r.batches, r.drained = r.batches, r.batches+1, err != nil
		var body io.Reader
		if large != nil && err == nil {
			body = r.Source.Oversize()
		}
		if body == nil {
			r.reading.Unlock()
		}
		for i := 0; err == nil && i < len(batch.Messages) && !out.stopped; i++ {
			switch out.message = &batch.Messages[i]; {
			case body != nil && i == len(batch.Messages)-1:
				large.DoLarge(out, body)
			case out.message.Err != nil:
				out.Fail(out.message.Err)
			default:
				job.Do(out, out.message)
			}
		}
		if body != nil {
			r.drained = out.stopped
			r.reading.Unlock()
		}
		if out.flush() && err != nil {
			out.stop(err)
		}
		r.writing.Lock()
		r.turn++
		r.turned.Broadcast()
		r.writing.Unlock()
	}
}

// flushSize bounds the output that a worker holds.
const flushSize = 1 << 20

// An Output takes the rows of one worker.
type Output struct {
	// Buf is where a job appends a row, before it calls EndRow.
	Buf []byte

	run     *run
	batch   int64
	message *stream.Message
	ends    []int // of the rows in Buf
	stopped bool
}

// EndRow ends the row in Buf, and reports whether to go on.
func (o *Output) EndRow() bool {
	o.ends = append(o.ends, len(o.Buf))
	if len(o.Buf) < flushSize && len(o.ends) < flushSize/16 && int64(len(o.ends)) != o.run.Limit {
		return true
	}
	return o.flush()
}

// Fail reports a fault in the current message, drops any part of a row, and
// reports whether to go on.
func (o *Output) Fail(err error) bool {
	if !o.flush() {
		return false
	}
	if err = (&stream.Error{Place: o.message.Place, Err: err}); o.run.Skip == nil {
		o.stop(err)
	} else {
		o.run.Skip(err)
	}
	return !o.stopped
}

// Abort ends the run for a fault at the current message, even if bad messages are skipped.
func (o *Output) Abort(err error) {
	if o.flush() {
		o.stop(&stream.Error{Place: o.message.Place, Err: err})
	}
}

// Wait waits until all earlier messages are done, and reports whether to go on.
func (o *Output) Wait() bool { return o.flush() }

// flush waits for the batch's turn, and writes the whole rows in Buf.
func (o *Output) flush() bool {
	r := o.run
	r.writing.Lock()
	for r.turn != o.batch && !r.over {
		r.turned.Wait()
	}
	o.stopped = r.over
	r.writing.Unlock()

	rows, data := int64(len(o.ends)), o.Buf
	if r.Limit > 0 && !o.stopped {
		rows = min(rows, r.Limit-r.rows)
	}
	if rows > 0 && !o.stopped {
		if _, err := r.Out.Write(data[:o.ends[rows-1]]); err != nil {
			o.stop(err)
		} else if r.rows += rows; r.rows == r.Limit {
			o.stop(nil)
		}
	}
	o.Buf, o.ends = o.Buf[:0], o.ends[:0]
	return !o.stopped
}

// stop ends the run. It must be the batch's turn.
func (o *Output) stop(err error) {
	r := o.run
	if err != io.EOF {
		r.err = err
	}
	r.writing.Lock()
	o.stopped, r.over = true, true
	r.turned.Broadcast()
	r.writing.Unlock()
	close(r.ended)
}
