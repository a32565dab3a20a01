// Grpc moves a stock gRPC service to generated structs and views, one method
// at a time, and calls it with a stock client.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/skimwire/skimwire/examples/documents/docs"
	"github.com/skimwire/skimwire/examples/grpc/stock"
	"github.com/skimwire/skimwire/grpccodec"
)

// archive is the service as it was.
type archive struct {
	stock.UnimplementedArchiveServer
}

func (archive) Total(_ context.Context, doc *stock.Document) (*stock.Goods, error) {
	total := &stock.Goods{Name: doc.GetName()}
	for _, g := range doc.GetGoods() {
		total.Amount += g.GetAmount()
	}
	return total, nil
}

func (archive) Route(_ context.Context, doc *stock.Document) (*stock.Address, error) {
	return &stock.Address{Country: doc.GetDelivery().GetAddress().GetCountry()}, nil
}

func (archive) Sign(_ context.Context, doc *stock.Document) (*stock.Owner, error) {
	return &stock.Owner{Uuid: doc.GetOwner().GetUuid()}, nil
}

// total is Total on structs.
func total(_ context.Context, doc *docs.Document) (*docs.Goods, error) {
	total := &docs.Goods{Name: doc.Name}
	for i := range doc.Goods {
		total.Amount += doc.Goods[i].Amount
	}
	return total, nil
}

// route is Route on a view, which decodes nothing else.
func route(_ context.Context, msg *grpccodec.Raw) (*docs.Address, error) {
	country, err := docs.DocumentProtobuf(*msg).Delivery().Address().Country()
	if err != nil {
		return nil, status.Error(codes.InvalidArgument, err.Error())
	}
	return &docs.Address{Country: country}, nil
}

func stockServer(opts ...grpc.ServerOption) *grpc.Server {
	s := grpc.NewServer(opts...)
	stock.RegisterArchiveServer(s, archive{})
	return s
}

// movedServer has two of the three methods moved.
func movedServer(opts ...grpc.ServerOption) *grpc.Server {
	s := grpc.NewServer(append(opts, grpc.ForceServerCodecV2(grpccodec.Codec))...)
	service := grpccodec.Unary(&stock.Archive_ServiceDesc, "Total", total)
	service = grpccodec.Unary(service, "Route", route)
	s.RegisterService(service, archive{})
	return s
}

// connect starts s on the loopback interface, and returns a connection to it.
func connect(s *grpc.Server) (*grpc.ClientConn, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	go s.Serve(l) //nolint:errcheck // if it fails, so do the calls
	return grpc.NewClient("passthrough:///"+l.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
}

func logCalls(ctx context.Context, req any, info *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
	fmt.Printf("%s takes a %T\n", info.FullMethod, req)
	return next(ctx, req)
}

func main() {
	for _, s := range []*grpc.Server{stockServer(grpc.UnaryInterceptor(logCalls)), movedServer(grpc.UnaryInterceptor(logCalls))} {
		if err := call(context.Background(), s); err != nil {
			log.Fatal(err)
		}
	}
}

func call(ctx context.Context, s *grpc.Server) error {
	defer s.Stop()
	conn, err := connect(s)
	if err != nil {
		return err
	}
	defer conn.Close()
	client, doc := stock.NewArchiveClient(conn), &stock.Document{
		Owner:    &stock.Owner{Uuid: "u-17", Secret: "hidden"},
		Delivery: &stock.Delivery{Address: &stock.Address{Country: "uk"}},
		Goods:    []*stock.Goods{{Amount: 15}, {Amount: 4}},
	}
	goods, err1 := client.Total(ctx, doc)
	address, err2 := client.Route(ctx, doc)
	owner, err3 := client.Sign(ctx, doc)
	fmt.Println(goods.GetAmount(), address.GetCountry(), owner.GetUuid())
	return errors.Join(err1, err2, err3)
}
