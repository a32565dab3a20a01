package grpccodec_test

import (
	"fmt"
	"log"

	"github.com/skimwire/skimwire/examples/documents/docs"
	"github.com/skimwire/skimwire/grpccodec"
)

// This is what gRPC does with the codec. For a whole service, see examples/grpc.
func Example() {
	data, err := grpccodec.Codec.Marshal(&docs.Document{Delivery: docs.Delivery{Company: "TTC"}})
	if err != nil {
		log.Fatal(err)
	}
	var msg grpccodec.Raw
	if err := grpccodec.Codec.Unmarshal(data, &msg); err != nil {
		log.Fatal(err)
	}
	data.Free()
	fmt.Println(docs.DocumentProtobuf(msg).Delivery().Company())
	// Output: TTC <nil>
}
