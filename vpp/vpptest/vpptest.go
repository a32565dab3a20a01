// Package vpptest is a fake VPP on a real socket, for tests.
//
// It shakes hands, answers pings and takes goodbyes. For everything else it has
// the handlers that a test gives it. Like VPP it handles one request at a time,
// queues answers without limit, and says nothing to a request it cannot read.
package vpptest

import (
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"

	"github.com/skimwire/skimwire/vpp"
	"github.com/skimwire/skimwire/wire"
)

var be = binary.BigEndian

// A Server is a fake VPP. Its methods are safe to call from any goroutine and,
// except for Close, from a handler.
type Server struct {
	// Path is the socket to dial.
	Path string

	handling sync.Mutex // VPP has one main thread
	workers  sync.WaitGroup

	mu       sync.Mutex
	messages map[string]*message
	ids      map[uint16]*message
	lastID   uint16
	listener net.Listener // nil while stopped
	clients  map[*client]bool
	accepted uint32
}

type message struct {
	info    *vpp.Info
	id      uint16
	handler func(*Call)
}

// NewServer starts a server, and panics if it cannot. Close it when done.
func NewServer() *Server {
	dir, err := os.MkdirTemp("", "vpp") // a socket's path must be short
	check(err)
	s := &Server{
		Path: filepath.Join(dir, "api.sock"), lastID: createReplyID,
		messages: make(map[string]*message), ids: make(map[uint16]*message), clients: make(map[*client]bool),
	}
	s.addBuiltins()
	s.Start()
	return s
}

func check(err error) {
	if err != nil {
		panic(fmt.Errorf("vpptest: %w", err))
	}
}

// Handle has s answer requests of type T. A handler that sends nothing ignores
// its request. Clients that connect from now on are told of the request and of
// its answers.
func Handle[T any, P interface {
	*T
	vpp.Message
}](s *Server, handler func(c *Call, req *T)) {
	s.HandleRaw(P(new(T)).VPPInfo(), func(c *Call) {
		req := new(T)
		if P(req).DecodeFixedWith(c.Request, wire.DecodeOptions{}) == nil {
			handler(c, req)
		}
	})
}

// HandleRaw is [Handle] for requests that are left encoded.
func (s *Server) HandleRaw(request *vpp.Info, handler func(*Call)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.register(request).handler = handler
}

// Register tells clients that connect from now on of messages that have no
// handler, such as events.
func (s *Server) Register(messages ...vpp.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range messages {
		s.register(m.VPPInfo())
	}
}

func (s *Server) register(info *vpp.Info) *message {
	m := s.messages[info.Name]
	if m == nil {
		m = new(message)
		s.messages[info.Name] = m
		s.number(m)
	}
	m.info = info
	for _, answer := range []*vpp.Info{info.Reply, info.Details} {
		if answer != nil {
			s.register(answer)
		}
	}
	return m
}

// number gives m a new id.
func (s *Server) number(m *message) {
	s.lastID = max(s.lastID+1, createReplyID+1)
	m.id, s.ids[s.lastID] = s.lastID, m
}

// Emit sends an event to every client, whether it has asked or not.
func (s *Server) Emit(event vpp.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.clients {
		c.send(s.encode(event))
	}
}

// encode returns m with its id. It panics on a test's mistake.
func (s *Server) encode(m vpp.Message) []byte {
	known := s.messages[m.VPPInfo().Name]
	if known == nil {
		panic("vpptest: " + m.VPPInfo().Name + " is not registered")
	}
	msg, err := m.AppendFixed(nil)
	check(err)
	be.PutUint16(msg, known.id)
	return msg
}

// Stop has the server die. Its clients get what was sent, and then the end of
// the file.
func (s *Server) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listener != nil {
		s.listener.Close()
		s.listener = nil
	}
	for c := range s.clients {
		c.hangUp()
	}
	clear(s.clients)
}

// Start brings a stopped server back, with the same handlers. Like another
// build of VPP, it has new ids for its messages.
func (s *Server) Start() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listener != nil {
		return
	}
	clear(s.ids)
	for _, m := range s.messages {
		s.number(m)
	}
	listener, err := net.Listen("unix", s.Path)
	check(err)
	s.listener = listener
	s.workers.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			s.admit(listener, conn)
		}
	})
}

// Close stops the server for good, and waits for its handlers to return.
func (s *Server) Close() {
	s.Stop()
	s.workers.Wait()
	os.RemoveAll(filepath.Dir(s.Path))
}

// A Call is a request that is being answered. It may be kept, to answer late.
type Call struct {
	// Request is the message as it arrived, from its id on.
	Request []byte

	server  *Server
	client  *client
	context uint32
}

// Send sends the request's reply, one of its details, or an event, to the client
// that made it. It fills in the id and the context.
func (c *Call) Send(m vpp.Message) {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	msg := c.server.encode(m)
	if at := m.VPPInfo().Context; at != 0 && at+4 <= len(msg) {
		be.PutUint32(msg[at:], c.context)
	}
	c.client.send(msg)
}
