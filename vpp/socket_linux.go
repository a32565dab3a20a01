package vpp

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A socket is a connection that waits in the kernel, and not in Go's poller:
// that would wake a second thread for each reply, at VPP's expense as well as ours.
type socket struct {
	file *os.File
	raw  syscall.RawConn
	// The arguments and results of the callbacks are kept here, and the callbacks
	// made once, so that nothing is allocated.
	r, w            transfer
	plan            readPlan
	onRead, onWrite func(fd uintptr)
}

type transfer struct {
	b   []byte
	n   int
	err error
}

// newSocket takes over conn, and closes it.
func newSocket(conn *net.UnixConn) (*socket, error) {
	defer conn.Close()
	raw, err := conn.SyscallConn()
	if err != nil {
		return nil, err
	}
	fd := -1
	if failed := raw.Control(func(old uintptr) { fd, err = unix.FcntlInt(old, unix.F_DUPFD_CLOEXEC, 3) }); failed != nil || err != nil {
		return nil, errors.Join(failed, os.NewSyscallError("fcntl", err))
	}
	limit := unix.NsecToTimeval(int64(tick))
	if err := errors.Join(unix.SetNonblock(fd, false), unix.SetsockoptTimeval(fd, unix.SOL_SOCKET, unix.SO_RCVTIMEO, &limit)); err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	// With room for a whole batch, VPP need not wake a writer as it reads.
	_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_SNDBUF, maxBatch) // less is only slower
	s := &socket{file: os.NewFile(uintptr(fd), "socket")}
	s.onRead = func(fd uintptr) { s.r.n, s.r.err = receive(int(fd), s.r.b, s.plan) }
	s.onWrite = func(fd uintptr) {
		s.w.n, s.w.err = unix.SendmsgN(int(fd), s.w.b, nil, nil, unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL)
	}
	s.raw, err = s.file.SyscallConn()
	return s, err
}

// receive reads, and fails with EAGAIN if nothing comes within the plan's limit.
func receive(fd int, b []byte, plan readPlan) (int, error) {
	if plan.nap > 0 {
		nap := unix.NsecToTimespec(int64(plan.nap))
		_ = unix.Nanosleep(&nap, nil) // a shorter nap does no harm
	}
	fds := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
	if plan.spin > 0 {
		for start := time.Now(); time.Since(start) < plan.spin; {
			if n, _ := unix.Poll(fds, 0); n > 0 {
				break
			}
		}
	}
	if plan.limit > tick { // a tick is the socket's own limit
		if n, _ := unix.Poll(fds, int(min(plan.limit, time.Hour).Milliseconds())); n == 0 {
			return 0, unix.EAGAIN
		}
	}
	return unix.Read(fd, b)
}

func wouldBlock(err error) bool { return errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR) }

// read returns no bytes and no error if none come within the plan's limit.
func (s *socket) read(b []byte, plan readPlan) (int, error) {
	s.r.b, s.plan = b, plan
	switch err := s.raw.Control(s.onRead); {
	case err != nil:
		return 0, err
	case wouldBlock(s.r.err):
		return 0, nil
	case s.r.err != nil:
		return 0, os.NewSyscallError("read", s.r.err)
	case s.r.n == 0:
		return 0, io.EOF
	}
	return s.r.n, nil
}

// tryWrite writes as much of b as there is room for.
func (s *socket) tryWrite(b []byte) (int, error) {
	s.w.b = b
	if err := s.raw.Control(s.onWrite); err != nil || wouldBlock(s.w.err) {
		return 0, err
	}
	return s.w.n, os.NewSyscallError("write", s.w.err)
}

func (s *socket) write(b []byte) error {
	_, err := s.file.Write(b)
	return err
}

func (s *socket) shutdown(how int) {
	_ = s.raw.Control(func(fd uintptr) { _ = unix.Shutdown(int(fd), how) }) // it may be closed already
}

// closeRead has reads end after what has arrived.
func (s *socket) closeRead() { s.shutdown(unix.SHUT_RD) }

// close ends any read or write that is under way.
func (s *socket) close() {
	s.shutdown(unix.SHUT_RDWR)
	s.file.Close()
}
