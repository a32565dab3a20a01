package gateway

import (
	"net"
	"sync"
)

// A limitedListener leaves connections in the system's queue while there is no slot for them.
type limitedListener struct {
	net.Listener
	slots  chan struct{}
	closed chan struct{}
	once   sync.Once
}

func newLimitedListener(l net.Listener, slots chan struct{}) net.Listener {
	return &limitedListener{Listener: l, slots: slots, closed: make(chan struct{})}
}

func (l *limitedListener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	tcp, ok := c.(*net.TCPConn)
	if !ok {
		return c, err
	}
	select {
	case l.slots <- struct{}{}:
		return &slotConn{TCPConn: tcp, slots: l.slots, closed: make(chan struct{})}, nil
	case <-l.closed:
		_ = c.Close()
		return nil, net.ErrClosed
	}
}

func (l *limitedListener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return l.Listener.Close()
}

// A slotConn keeps the methods of TCP, which net/http needs to get a refusal
// across to a client that is still sending.
type slotConn struct {
	*net.TCPConn
	slots  chan struct{}
	closed chan struct{}
	once   sync.Once
}

func (c *slotConn) Close() error {
	c.once.Do(func() {
		close(c.closed)
		<-c.slots
	})
	return c.TCPConn.Close()
}

func (c *slotConn) RemoteAddr() net.Addr { return remoteAddr{c.TCPConn.RemoteAddr(), c} }

// A remoteAddr is how a gRPC handler can get at its connection.
type remoteAddr struct {
	net.Addr
	conn *slotConn
}
