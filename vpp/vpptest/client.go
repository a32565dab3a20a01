package vpptest

import (
	"bufio"
	"io"
	"net"
	"time"

	"github.com/skimwire/skimwire/wire"
)

// A client is one connection. Its fields are guarded by the server's lock.
type client struct {
	conn  net.Conn
	index uint32
	out   []byte
	gone  bool
	bell  chan struct{} // rung when out or gone changes
}

func (s *Server) admit(from net.Listener, conn net.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listener != from {
		conn.Close()
		return
	}
	s.accepted++
	c := &client{conn: conn, index: 1<<31 | s.accepted, bell: make(chan struct{}, 1)}
	s.clients[c] = true
	s.workers.Go(func() { s.read(c) })
	s.workers.Go(func() { s.write(c) })
}

func (s *Server) read(c *client) {
	defer s.dismiss(c)
	r := bufio.NewReaderSize(c.conn, 64<<10)
	for {
		var header [16]byte
		if _, err := io.ReadFull(r, header[:]); err != nil || be.Uint32(header[8:]) > wire.DefaultMaxSize {
			return
		}
		msg := make([]byte, be.Uint32(header[8:]))
		if _, err := io.ReadFull(r, msg); err != nil {
			return
		}
		s.handle(c, msg)
	}
}

func (s *Server) handle(c *client, msg []byte) {
	s.handling.Lock()
	defer s.handling.Unlock()
	if handler, context := s.handlerFor(c, msg); handler != nil {
		handler(&Call{Request: msg, server: s, client: c, context: context})
	}
}

// handlerFor returns the handler of a request, or nil if VPP would not answer it.
func (s *Server) handlerFor(c *client, msg []byte) (handler func(*Call), context uint32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.gone || len(msg) < 6 {
		return nil, 0
	}
	if be.Uint16(msg) == createID {
		return s.welcome, be.Uint32(msg[2:])
	}
	m := s.ids[be.Uint16(msg)]
	if m == nil || len(msg) < max(m.info.Context, m.info.ClientIndex)+4 ||
		m.info.ClientIndex != 0 && be.Uint32(msg[m.info.ClientIndex:]) != c.index {
		return nil, 0
	}
	return m.handler, be.Uint32(msg[m.info.Context:])
}

func (s *Server) write(c *client) {
	defer c.conn.Close()
	var frames []byte
	for gone := false; !gone; {
		<-c.bell
		s.mu.Lock()
		frames, c.out, gone = c.out, frames[:0], c.gone
		s.mu.Unlock()
		if _, err := c.conn.Write(frames); err != nil {
			return
		}
	}
}

func (s *Server) dismiss(c *client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.clients, c)
	c.hangUp()
}

func (c *client) send(msg []byte) {
	if !c.gone {
		c.out = be.AppendUint64(c.out, 0x7f00_dead_beef) // VPP leaves a pointer here
		c.out = append(be.AppendUint32(be.AppendUint32(c.out, uint32(len(msg))), 0), msg...)
		c.ring()
	}
}

// hangUp closes the connection once the client has what was sent, or has had
// ample time to take it.
func (c *client) hangUp() {
	c.gone = true
	_ = c.conn.SetWriteDeadline(time.Now().Add(10 * time.Second)) // fails only if it is closed
	c.ring()
}

func (c *client) ring() {
	select {
	case c.bell <- struct{}{}:
	default:
	}
}
