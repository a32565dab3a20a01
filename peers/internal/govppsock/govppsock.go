// Package govppsock is GoVPP's socket transport, made to take leave of VPP.
//
// GoVPP 0.5.0 just closes its socket. VPP 26.06 can then spin on it, which spoils
// every later timing, and with sixteen such sockets it answers nobody.
package govppsock

import (
	"encoding/binary"
	"errors"
	"time"

	"git.fd.io/govpp.git/adapter/socketclient"
	"git.fd.io/govpp.git/api"
	"git.fd.io/govpp.git/binapi/memclnt"
	"git.fd.io/govpp.git/codec"
)

// A Client differs from GoVPP's own only in Disconnect.
type Client struct{ *socketclient.Client }

// New returns a client that is not yet connected.
func New(socket string) Client { return Client{socketclient.NewVppClient(socket)} }

// Disconnect says sockclnt_delete, and closes the socket. No request may be pending.
func (c Client) Disconnect() error {
	ping, err := c.call(new(memclnt.ControlPing))
	if err == nil { // the client's index shows only in what it has sent
		_, err = c.call(&memclnt.SockclntDelete{Index: binary.BigEndian.Uint32(ping[2:])})
	}
	return errors.Join(err, c.Client.Disconnect())
}

// call waits for the reply to req, and returns req as it was sent.
func (c Client) call(req api.Message) (sent []byte, err error) {
	id, err := c.GetMsgID(req.GetMessageName(), req.GetCrcString())
	if err == nil {
		sent, err = codec.DefaultCodec.EncodeMsg(req, id)
	}
	if err != nil {
		return nil, err
	}
	answered := make(chan struct{}, 1)
	c.SetMsgCallback(func(uint16, []byte) { answered <- struct{}{} })
	if err := c.SendMsg(1, sent); err != nil {
		return nil, err
	}
	select {
	case <-answered:
		return sent, nil
	case <-time.After(10 * time.Second):
		return nil, errors.New("no reply to " + req.GetMessageName())
	}
}
