//go:build !unix

package vpp

import (
	"net"
	"time"
)

// A socket here cannot be tried without blocking: reads do not spin, and all
// writing is left to the session's goroutine.
type socket struct{ *net.UnixConn }

func newSocket(conn *net.UnixConn) (*socket, error) { return &socket{conn}, nil }

func (s *socket) read(b []byte, _ time.Duration) (int, error) { return s.Read(b) }

func (*socket) tryWrite([]byte) (int, error) { return 0, nil }
