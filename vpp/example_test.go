package vpp_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/skimwire/skimwire/vpp"
	"github.com/skimwire/skimwire/vpp/internal/demo"
)

// Package demo stands for the code that "skimwire gen" writes for your VPP.
func Example() {
	fake := newFake()
	defer fake.Close()

	ctx := context.Background()
	conn, err := vpp.Dial(ctx, fake.Path) // or vpp.DefaultSocket
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()

	api := demo.DemoService{Conn: conn}
	if _, err := api.PortAddDel(ctx, &demo.PortAddDel{Number: refused}); errors.Is(err, vpp.ErrNoSuchEntry) {
		fmt.Println(err)
	}
	for port, err := range api.PortDump(ctx, &demo.PortDump{Count: 2}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(port.Name)
	}
	// Output:
	// port_add_del: retval -6 (NO_SUCH_ENTRY)
	// port0
	// port1
}

func ExampleConn_Pipeline() {
	fake := newFake()
	defer fake.Close()

	ctx := context.Background()
	conn, err := vpp.Dial(ctx, fake.Path)
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()

	p := conn.Pipeline(vpp.DefaultWindow)
	for _, number := range []uint32{1, 2, refused, 4} {
		if p.Send(ctx, &demo.PortAddDel{Number: number}, nil) != nil {
			break
		}
	}
	if e, ok := errors.AsType[*vpp.PipelineError](p.Wait(ctx)); ok {
		for _, f := range e.Failures {
			fmt.Println(f.Index, f.Err)
		}
	}
	// Output: 2 port_add_del: retval -6 (NO_SUCH_ENTRY)
}
