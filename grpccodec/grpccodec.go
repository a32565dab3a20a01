// Package grpccodec lets gRPC carry structs and views from "skimwire gen".
//
// The codec writes plain Protobuf, so the other side needs no change. Whatever
// is not one of these types goes to gRPC's own codec, so a service can move one
// method at a time.
package grpccodec

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"

	"github.com/skimwire/skimwire/bufpool"
	"github.com/skimwire/skimwire/wire"
)

// Codec is for [grpc.ForceServerCodecV2] and [grpc.ForceCodecV2].
var Codec encoding.CodecV2 = codec{encoding.GetCodecV2(proto.Name)}

// Raw is a message that is not decoded, for a view to read or a proxy to pass
// on. Receiving into a *Raw reuses its memory.
type Raw []byte

// AppendProtobuf appends r to dst.
func (r Raw) AppendProtobuf(dst []byte) ([]byte, error) { return append(dst, r...), nil }

type appender interface {
	AppendProtobuf(dst []byte) ([]byte, error)
}

type decoder interface {
	DecodeProtobufWith(b []byte, o wire.DecodeOptions) error
}

type codec struct{ others encoding.CodecV2 }

func (codec) Name() string { return proto.Name }

// leastRoom is what an encoder starts with at the least. gRPC returns no
// buffer of 1 KiB or less to its pool.
const leastRoom = 2 << 10

// rooms holds an *atomic.Int64 for each type: the room that its last message
// took. There is no size pass, so that is the guess for the next.
var rooms sync.Map

func roomFor(v any) *atomic.Int64 {
	room, ok := rooms.Load(reflect.TypeOf(v))
	if !ok {
		room, _ = rooms.LoadOrStore(reflect.TypeOf(v), new(atomic.Int64))
	}
	return room.(*atomic.Int64)
}

func (c codec) Marshal(v any) (mem.BufferSlice, error) {
	m, ok := v.(appender)
	if !ok {
		return c.others.Marshal(v)
	}
	if p := reflect.ValueOf(v); p.Kind() == reflect.Pointer && p.IsNil() {
		return nil, nil // an empty message, as with protobuf-go
	}
	room := roomFor(v)
	guess := max(int(room.Load()), leastRoom)
	buf := bufpool.Get(guess)
	out, err := m.AppendProtobuf(*buf)
	if err != nil {
		bufpool.Put(buf)
		return nil, err
	}
	if *buf = out; len(out) > guess || max(len(out), leastRoom) < guess/2 {
		room.Store(int64(len(out)))
	}
	return mem.BufferSlice{mem.NewBuffer(buf, pool{})}, nil
}

// Unmarshal makes one copy, which the message then owns: gRPC takes its
// buffers back before the handler runs.
func (c codec) Unmarshal(data mem.BufferSlice, v any) error {
	switch m := v.(type) {
	case *Raw:
		*m = (*m)[:0]
		for _, part := range data {
			*m = append(*m, part.ReadOnlyData()...)
		}
		return nil
	case decoder: // gRPC has applied the user's own limit on size
		return m.DecodeProtobufWith(data.Materialize(), wire.DecodeOptions{Borrow: true, Limits: wire.Limits{MaxSize: data.Len()}})
	}
	return c.others.Unmarshal(data, v)
}

// pool is package bufpool, as gRPC wants it.
type pool struct{}

func (pool) Get(length int) *[]byte {
	buf := bufpool.Get(length)
	*buf = (*buf)[:length]
	return buf
}

func (pool) Put(buf *[]byte) { bufpool.Put(buf) }

// Unary returns a copy of a service's description in which handle serves the
// named unary method, with request and reply types of its own. The server's
// interceptors still run, and see those types. It panics if there is no such method.
func Unary[Request, Reply any](service *grpc.ServiceDesc, method string, handle func(context.Context, *Request) (*Reply, error)) *grpc.ServiceDesc {
	i := slices.IndexFunc(service.Methods, func(m grpc.MethodDesc) bool { return m.MethodName == method })
	if i < 0 {
		panic(fmt.Sprintf("grpccodec: service %s has no unary method %q", service.ServiceName, method))
	}
	fullName := "/" + service.ServiceName + "/" + method
	call := func(ctx context.Context, req any) (any, error) { return handle(ctx, req.(*Request)) }
	moved := *service
	moved.Methods = slices.Clone(service.Methods)
	moved.Methods[i].Handler = func(server any, ctx context.Context, decode func(any) error, intercept grpc.UnaryServerInterceptor) (any, error) {
		req := new(Request)
		if err := decode(req); err != nil {
			return nil, err
		}
		if intercept == nil {
			return call(ctx, req)
		}
		return intercept(ctx, req, &grpc.UnaryServerInfo{Server: server, FullMethod: fullName}, call)
	}
	return &moved
}
