package vpptest_test

import (
	"context"
	"fmt"
	"log"

	"github.com/skimwire/skimwire/vpp"
	"github.com/skimwire/skimwire/vpp/internal/demo"
	"github.com/skimwire/skimwire/vpp/vpptest"
)

// Package demo stands for the code that "skimwire gen" writes for your VPP.
func Example() {
	fake := vpptest.NewServer()
	defer fake.Close()
	vpptest.Handle(fake, func(c *vpptest.Call, req *demo.PortAddDel) {
		fmt.Println(req.GetIsAdd(), req.Name)
		c.Send(&demo.PortAddDelReply{Retval: int32(vpp.ErrValueExist)})
	})

	ctx := context.Background()
	conn, err := vpp.Dial(ctx, fake.Path)
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()
	fmt.Println(conn.Call(ctx, &demo.PortAddDel{Name: "uplink"}, nil))
	// Output:
	// true uplink
	// port_add_del: retval -81 (VALUE_EXIST)
}
