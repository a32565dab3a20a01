package y3codec_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"strings"

	"github.com/skimwire/skimwire/y3codec"
)

type Reading struct {
	Place string  `y3:"0x10"`
	Noise float32 `y3:"0x11"`
}

func Example() {
	msg, err := y3codec.PVar.Marshal(0x30, Reading{"hall", 40.5})
	if err != nil {
		log.Fatal(err)
	}
	var r Reading
	if err := y3codec.PVar.Unmarshal(msg, 0x30, &r); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%x\n%v\n", msg, r)
	// Output:
	// 810cb00a100468616c6c11024222
	// {hall 40.5}
}

// readings returns a stream of two messages, each with a signal.
func readings() io.Reader {
	var stream []byte
	for i, r := range []Reading{{"hall", 40.5}, {"yard", 62}} {
		var err error
		if stream, err = y3codec.PVar.Append(stream, 0x30, r, y3codec.Signal{ID: 2, Value: int64(i)}); err != nil {
			log.Fatal(err)
		}
	}
	return bytes.NewReader(stream)
}

func ExampleValues() {
	for noise, err := range y3codec.Values[float32](context.Background(), y3codec.PVar, readings(), y3codec.Anywhere(0x11)) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(noise)
	}
	// Output:
	// 40.5
	// 62
}

func ExampleCodec_Watch() {
	err := y3codec.PVar.Watch(context.Background(), readings(),
		y3codec.On(y3codec.Path(0x02), func(n int64) error { _, err := fmt.Print(n, ": "); return err }),
		y3codec.On(y3codec.Path(0x30), func(r Reading) error { _, err := fmt.Println(r); return err }))
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// 0: {hall 40.5}
	// 1: {yard 62}
}

func ExampleBuilder() {
	b := y3codec.NVar.NewBuilder()
	b.Node(1, func() {
		b.Slice(0x10, func() {
			b.Int32(0, 1)
			b.Int32(0, -1)
		})
		b.Stream(0x11, strings.NewReader("y3"), 2)
	})
	r, err := b.Reader()
	if err != nil {
		log.Fatal(err)
	}
	root, err := y3codec.NVar.ReadPacket(r)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(root)
	if child, ok := root.Child(0x11); ok {
		fmt.Println(child.Text())
	}
	// Output:
	// 0x01{0x10[0x00:01 0x00:ff] 0x11:7933}
	// y3 <nil>
}
