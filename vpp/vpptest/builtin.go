package vpptest

import (
	"fmt"
	"os"

	"github.com/skimwire/skimwire/vpp"
)

// The only ids that every VPP agrees on.
const (
	createID      = 15
	createReplyID = 16
)

func (s *Server) addBuiltins() {
	request := func(name string, crc, replyCRC uint32) *vpp.Info {
		return &vpp.Info{Name: name, CRC: crc, ClientIndex: 2, Context: 6, Reply: &vpp.Info{Name: name + "_reply", CRC: replyCRC, Context: 2}}
	}
	ping, goodbye := request("control_ping", 0x51077d14, 0xf6b0b8ca), request("sockclnt_delete", 0x8ac76db6, 0x8f38b1ee)
	s.HandleRaw(ping, func(c *Call) {
		c.Send(&vpp.Raw{Info: ping.Reply, Bytes: be.AppendUint32(make([]byte, 14), uint32(os.Getpid()))})
	})
	s.HandleRaw(goodbye, func(c *Call) {
		c.Send(&vpp.Raw{Info: goodbye.Reply, Bytes: be.AppendUint32(make([]byte, 6), 1)})
		s.dismiss(c.client)
	})
}

// welcome answers a sockclnt_create with the client's index and the table of messages.
func (s *Server) welcome(c *Call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	msg := be.AppendUint16(nil, createReplyID)
	for _, word := range []uint32{0, c.context, 0, c.client.index} {
		msg = be.AppendUint32(msg, word)
	}
	msg = be.AppendUint16(msg, uint16(len(s.messages)))
	for name, m := range s.messages {
		var key [64]byte
		copy(key[:63], fmt.Sprintf("%s_%08x", name, m.info.CRC))
		msg = append(be.AppendUint16(msg, m.id), key[:]...)
	}
	c.client.send(msg)
}
