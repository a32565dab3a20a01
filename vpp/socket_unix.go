//go:build unix

package vpp

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"time"
)

// A socket is a connection that can also be tried without blocking.
type socket struct {
	*net.UnixConn
	raw syscall.RawConn
	// The arguments and results of the callbacks are kept here, and the callbacks
	// made once, so that nothing is allocated.
	r, w            transfer
	spinUntil       time.Time
	onRead, onWrite func(fd uintptr) bool
}

type transfer struct {
	b   []byte
	n   int
	err error
}

// do makes the system call, and reports false if it would have had to wait.
func (t *transfer) do(name string, call func(int, []byte) (int, error), fd uintptr) bool {
	n, err := call(int(fd), t.b)
	for errors.Is(err, syscall.EINTR) {
		n, err = call(int(fd), t.b)
	}
	if errors.Is(err, syscall.EAGAIN) {
		return false
	}
	t.n, t.err = max(n, 0), os.NewSyscallError(name, err)
	return true
}

func newSocket(conn *net.UnixConn) (*socket, error) {
	raw, err := conn.SyscallConn()
	s := &socket{UnixConn: conn, raw: raw}
	s.onRead = func(fd uintptr) bool {
		for !s.r.do("read", syscall.Read, fd) {
			if time.Until(s.spinUntil) <= 0 {
				return false
			}
		}
		return true
	}
	s.onWrite = func(fd uintptr) bool {
		s.w.do("write", syscall.Write, fd)
		return true
	}
	return s, err
}

// read is Read, but keeps trying for a while before it blocks.
func (s *socket) read(b []byte, spin time.Duration) (int, error) {
	if spin <= 0 {
		return s.Read(b)
	}
	s.r, s.spinUntil = transfer{b: b}, time.Now().Add(spin)
	if err := s.raw.Read(s.onRead); err != nil {
		return 0, err
	}
	if s.r.n == 0 && s.r.err == nil {
		return 0, io.EOF
	}
	return s.r.n, s.r.err
}

// tryWrite writes as much of b as there is room for.
func (s *socket) tryWrite(b []byte) (int, error) {
	s.w = transfer{b: b}
	if err := s.raw.Write(s.onWrite); err != nil {
		return 0, err
	}
	return s.w.n, s.w.err
}
