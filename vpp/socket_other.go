//go:build !linux

package vpp

import (
	"errors"
	"net"
	"os"
	"time"
)

// A socket here is a plain connection: reads neither nap nor spin, and all
// writing is left to the session's goroutine.
type socket struct{ conn *net.UnixConn }

func newSocket(conn *net.UnixConn) (*socket, error) { return &socket{conn}, nil }

func (s *socket) read(b []byte, plan readPlan) (int, error) {
	_ = s.conn.SetReadDeadline(time.Now().Add(plan.limit)) // if this fails, so does the read
	n, err := s.conn.Read(b)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = nil
	}
	return n, err
}

func (*socket) tryWrite([]byte) (int, error) { return 0, nil }

func (s *socket) write(b []byte) error {
	_, err := s.conn.Write(b)
	return err
}

func (s *socket) closeRead() { _ = s.conn.CloseRead() }
func (s *socket) close()     { s.conn.Close() }
