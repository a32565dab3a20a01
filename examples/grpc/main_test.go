package main

import (
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding/gzip"
	"google.golang.org/grpc/status"

	"github.com/skimwire/skimwire/examples/documents/docs"
	"github.com/skimwire/skimwire/examples/grpc/stock"
	"github.com/skimwire/skimwire/grpccodec"
)

func Example() {
	main()
	// Output:
	// /docs.Archive/Total takes a *stock.Document
	// /docs.Archive/Route takes a *stock.Document
	// /docs.Archive/Sign takes a *stock.Document
	// 19 uk u-17
	// /docs.Archive/Total takes a *docs.Document
	// /docs.Archive/Route takes a *grpccodec.Raw
	// /docs.Archive/Sign takes a *stock.Document
	// 19 uk u-17
}

func dial(tb testing.TB, s *grpc.Server) *grpc.ClientConn {
	conn, err := connect(s)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		conn.Close()
		s.Stop()
	})
	return conn
}

func order(goods int) *docs.Document {
	doc := &docs.Document{Name: strings.Repeat("n", goods), Delivery: docs.Delivery{Address: docs.Address{Country: "uk"}}}
	for range goods {
		doc.Goods = append(doc.Goods, docs.Goods{Name: "toaster v12", Amount: 1, Code: "12312reds12313e1"})
	}
	return doc
}

var ours = grpc.ForceCodecV2(grpccodec.Codec)

// TestMovedClient sends sizes that span gRPC's frames and the pool's classes, all at once.
func TestMovedClient(t *testing.T) {
	for name, s := range map[string]*grpc.Server{"stock": stockServer(), "moved": movedServer()} {
		conn := dial(t, s)
		for _, goods := range []int{0, 1, 50, 3000, 40000} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				doc := order(goods)
				for _, opts := range [][]grpc.CallOption{{ours}, {ours, grpc.UseCompressor(gzip.Name)}, {ours}} {
					var total docs.Goods
					err := conn.Invoke(t.Context(), stock.Archive_Total_FullMethodName, doc, &total, opts...)
					if err != nil || int(total.Amount) != goods || total.Name != doc.Name {
						t.Fatalf("%d goods come to %d, %v", goods, total.Amount, err)
					}
				}
			})
		}
	}
}

func TestFaults(t *testing.T) {
	conn := dial(t, movedServer())
	for _, c := range []struct {
		method string
		req    any
		want   codes.Code
	}{
		{stock.Archive_Total_FullMethodName, grpccodec.Raw("\x0a\x05ab"), codes.Internal},
		{stock.Archive_Route_FullMethodName, grpccodec.Raw("\x0a\x05ab"), codes.InvalidArgument},
		{stock.Archive_Total_FullMethodName, &docs.Document{Name: "\xff"}, codes.Internal},
		{stock.Archive_Total_FullMethodName, (*docs.Document)(nil), codes.OK},
	} {
		if err := conn.Invoke(t.Context(), c.method, c.req, new(grpccodec.Raw), ours); status.Code(err) != c.want {
			t.Errorf("%s(%#v): %v, want %v", c.method, c.req, err, c.want)
		}
	}
}

// BenchmarkCall, with -cpu 1, gives the CPU time of a call with 100 goods: client and
// server share one thread, which is never idle. The client's part is the same throughout.
func BenchmarkCall(b *testing.B) {
	msg, err := order(100).AppendProtobuf(nil)
	if err != nil {
		b.Fatal(err)
	}
	for _, method := range []string{"Total", "Route"} {
		for i, server := range []func(...grpc.ServerOption) *grpc.Server{stockServer, movedServer} {
			b.Run(method+"/"+[]string{"before", "after"}[i], func(b *testing.B) {
				conn := dial(b, server())
				b.ReportAllocs()
				b.SetParallelism(16)
				b.RunParallel(func(pb *testing.PB) {
					for reply := new(grpccodec.Raw); pb.Next(); {
						if err := conn.Invoke(b.Context(), "/docs.Archive/"+method, grpccodec.Raw(msg), reply, ours); err != nil {
							b.Error(err)
						}
					}
				})
			})
		}
	}
}
