package vpp

import (
	"errors"
	"fmt"
)

// Errors that a request may wrap. After any of them VPP may have acted on it.
var (
	// ErrClosed says that the connection or the subscription was closed here.
	ErrClosed = errors.New("closed")
	// ErrDisconnected says that VPP went away, or stopped answering.
	ErrDisconnected = errors.New("the connection to VPP is lost")
	// ErrIgnored says that VPP answered later requests and not this one, as it
	// does when a request is malformed.
	ErrIgnored = errors.New("VPP ignored the request")
)

// A MissingError says that VPP has no message of some name, often because a
// plugin is not loaded. The request was not sent.
type MissingError struct{ Name string }

func (e *MissingError) Error() string { return "VPP has no message " + e.Name }

// A CRCError says that VPP has another version of a message than the one that
// the code was generated for. The request was not sent.
type CRCError struct {
	Name         string
	Ours, Theirs uint32
}

func (e *CRCError) Error() string {
	return fmt.Sprintf("message %s has the CRC %08x here and %08x in VPP: use the schema of this VPP", e.Name, e.Ours, e.Theirs)
}

// An OverflowError says that messages were dropped, because more than
// [Options.MaxQueued] bytes of them were waiting for the application.
type OverflowError struct {
	// Lost counts the events that are missing. It is 0 for a dump, which ends.
	Lost int
}

func (e *OverflowError) Error() string {
	if e.Lost == 0 {
		return "more entries were waiting than MaxQueued allows"
	}
	return fmt.Sprintf("%d events were lost, as more were waiting than MaxQueued allows", e.Lost)
}

// A Failure is the error of one request in a pipeline.
type Failure struct {
	Index int // among the requests since the last Wait, from 0
	Err   error
}

// A PipelineError lists the requests of a pipeline that failed, in order. All
// the others succeeded.
type PipelineError struct{ Failures []Failure }

func (e *PipelineError) Error() string {
	if len(e.Failures) == 0 {
		return "no request failed"
	}
	text := fmt.Sprintf("request %d: %v", e.Failures[0].Index, e.Failures[0].Err)
	if more := len(e.Failures) - 1; more > 0 {
		text += fmt.Sprintf(" (and %d more failed)", more)
	}
	return text
}

// Unwrap returns the error of each failure.
func (e *PipelineError) Unwrap() []error {
	errs := make([]error, len(e.Failures))
	for i, f := range e.Failures {
		errs[i] = f.Err
	}
	return errs
}

// A messageError names the message that an error is about.
type messageError struct {
	name string
	err  error
}

func (e *messageError) Error() string { return e.name + ": " + e.err.Error() }
func (e *messageError) Unwrap() error { return e.err }

// about names a message in err, unless that is nil.
func about(info *Info, err error) error {
	if err == nil {
		return nil
	}
	return &messageError{info.Name, err}
}
