package vpp_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/skimwire/skimwire/vpp"
	"github.com/skimwire/skimwire/vpp/internal/demo"
	"github.com/skimwire/skimwire/wire"
)

func failures(t *testing.T, err error) []vpp.Failure {
	t.Helper()
	e, ok := errors.AsType[*vpp.PipelineError](err)
	if !ok {
		t.Fatalf("got %v, want a PipelineError", err)
	}
	return e.Failures
}

func TestPipelineWindow(t *testing.T) {
	for _, window := range []int{1, 2, 7, vpp.DefaultWindow, vpp.BulkWindow} {
		unanswered, most := 0, 0
		ctx, conn := dial(t, fake(t).Path, vpp.Options{Trace: func(f vpp.Frame) {
			unanswered += map[string]int{"port_add_del": 1, "port_add_del_reply": -1}[f.Name]
			most = max(most, unanswered)
		}})
		p, req, replies := conn.Pipeline(window), new(demo.PortAddDel), make([]demo.PortAddDelReply, 3*window/2+101)
		for i := range replies {
			req.Number = uint32(i)
			is(t, p.Send(ctx, req, &replies[i]), nil)
		}
		is(t, errors.Join(p.Wait(ctx), conn.Close()), nil)
		for i, reply := range replies {
			if reply.Number != uint32(i) {
				t.Fatalf("window %d: reply %d is %+v", window, i, reply)
			}
		}
		if most > window || most < window/2 {
			t.Errorf("window %d: up to %d requests were unanswered", window, most)
		}
	}
}

func TestPipelineErrors(t *testing.T) {
	ctx, conn := dial(t, fake(t).Path, vpp.Options{Probe: 5 * time.Millisecond})
	p := conn.Pipeline(4)
	for _, req := range []*demo.PortAddDel{{}, {Number: ignored}, {Number: refused}, {Name: "a name that is too long"}, {}, {}, {}, {Number: ignored}} {
		is(t, p.Send(ctx, req, nil), nil)
	}
	got := failures(t, p.Wait(ctx))
	if len(got) != 4 {
		t.Fatalf("got %v", got)
	}
	for i, want := range []vpp.Failure{{1, vpp.ErrIgnored}, {2, vpp.ErrNoSuchEntry}, {3, wire.ErrRange}, {7, vpp.ErrIgnored}} {
		if got[i].Index != want.Index || !errors.Is(got[i].Err, want.Err) {
			t.Errorf("got %v, want %v", got[i], want)
		}
	}
	is(t, p.Wait(ctx), nil)
}

func TestPipelineDeath(t *testing.T) {
	ctx, conn := dial(t, fake(t).Path, vpp.Options{})
	p := conn.Pipeline(16)
	var last error
	for i := range 100 {
		last = p.Send(ctx, &demo.PortAddDel{Number: map[int]uint32{40: fatal}[i]}, nil)
	}
	is(t, last, vpp.ErrDisconnected)
	got := failures(t, p.Wait(ctx))
	for i, f := range got {
		if len(got) != 60 || f.Index != 40+i || !errors.Is(f.Err, vpp.ErrDisconnected) {
			t.Fatalf("got %v, want all from 40 on to have failed", got)
		}
	}
}

func TestPipelineCancel(t *testing.T) {
	s := fake(t)
	reached, resume := stall(t, s)
	ctx, conn := dial(t, s.Path, vpp.Options{})
	hasty, cancel := context.WithCancel(ctx)
	go func() { <-reached; cancel() }()
	p, reply := conn.Pipeline(4), new(demo.EchoReply)
	for range 10 {
		_ = p.Send(hasty, &demo.Echo{Text: "text"}, reply)
	}
	if got := failures(t, p.Wait(ctx)); len(got) != 10 || !errors.Is(got[0].Err, context.Canceled) {
		t.Errorf("got %v", got)
	}
	resume()
	if is(t, conn.Ping(ctx), nil); reply.Text != "" {
		t.Error("a reply was written after Wait")
	}
}

func TestPipelinedDumps(t *testing.T) {
	ctx, conn := dial(t, fake(t).Path, vpp.Options{})
	p, d := conn.Pipeline(0), new(demo.PortDetails)
	first, second, cursor := p.Dump(ctx, &demo.PortDump{Count: 5}, d), p.Dump(ctx, &demo.PortDump{Count: 7}, d), p.Dump(ctx, new(demo.PortGet), d)
	is(t, p.Send(ctx, &demo.PortAddDel{Number: refused}, nil), nil)
	countPorts(t, 7, vpp.Values(d, second), nil)
	if got := failures(t, p.Wait(ctx)); len(got) != 1 || got[0].Index != 0 {
		t.Errorf("got %v", got)
	}
	countPorts(t, 10, vpp.Values(d, cursor), nil)
	countPorts(t, 5, vpp.Values(d, first), nil)
	if _, err := ports(t, vpp.Values(d, first), nil); err == nil {
		t.Error("a second loop found an empty table")
	}
}
