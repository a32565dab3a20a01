// Sensor sends Y3 readings over a QUIC stream to a consumer, which observes one
// key and prints its sliding average. Both run in this process, on loopback.
//
//	go run ./examples/sensor -n 20 -every 100ms
package main

import (
	"context"
	"crypto/tls"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"
	"slices"
	"time"

	"github.com/quic-go/quic-go"

	"github.com/skimwire/skimwire/y3codec"
)

// A reading is what the sensor sends. The consumer never holds more than Noise.
type reading struct {
	Place   string  `y3:"0x10"`
	Noise   float32 `y3:"0x11"`
	Samples []byte  `y3:"0x12"`
}

const (
	readingID = 0x30
	noiseID   = 0x11
	window    = 5 // readings in the average
)

func main() {
	n := flag.Int("n", 20, "number of readings")
	every := flag.Duration("every", 100*time.Millisecond, "time between readings")
	flag.Parse()
	log.SetFlags(0)
	if *n < 1 {
		log.Fatal("-n must be at least 1")
	}
	server, client, err := newTLS()
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	latencies, err := run(ctx, os.Stdout, server, client, *n, *every)
	if stop(); err != nil {
		log.Fatal(err)
	}
	slices.Sort(latencies)
	log.Printf("latency: p50 %v, p99 %v", latencies[*n/2], latencies[*n*99/100])
}

// run returns each reading's time from before it was encoded until it was observed.
func run(ctx context.Context, out io.Writer, server, client *tls.Config, n int, every time.Duration) ([]time.Duration, error) {
	listener, err := quic.ListenAddr("127.0.0.1:0", server, nil)
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	conn, err := quic.DialAddr(ctx, listener.Addr().String(), client, &quic.Config{KeepAlivePeriod: 10 * time.Second})
	if err != nil {
		return nil, err
	}
	defer conn.CloseWithError(0, "") //nolint:errcheck // the readings are in by then

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	sent := make(chan time.Time, 1024)
	go func() {
		if err := sense(ctx, conn, n, every, sent); err != nil {
			cancel(err)
		}
	}()
	return consume(ctx, listener, out, sent)
}

func sense(ctx context.Context, conn *quic.Conn, n int, every time.Duration, sent chan<- time.Time) error {
	stream, err := conn.OpenUniStreamSync(ctx)
	if err != nil {
		return err
	}
	rng := rand.New(rand.NewPCG(1, 1))
	r := reading{Place: "hall", Samples: make([]byte, 512)}
	var msg []byte
	for range n {
		time.Sleep(every)
		r.Noise = float32(40 + rng.IntN(20))
		select {
		case sent <- time.Now():
		case <-ctx.Done():
			return ctx.Err()
		}
		if msg, err = y3codec.NVar.Append(msg[:0], readingID, &r); err != nil {
			return err
		}
		if _, err := stream.Write(msg); err != nil {
			return err
		}
	}
	return stream.Close()
}

func consume(ctx context.Context, listener *quic.Listener, out io.Writer, sent <-chan time.Time) (latencies []time.Duration, err error) {
	conn, err := listener.Accept(ctx)
	if err != nil {
		return nil, err
	}
	stream, err := conn.AcceptUniStream(ctx)
	if err != nil {
		return nil, err
	}
	var recent [window]float32
	for noise, err := range y3codec.Values[float32](ctx, y3codec.NVar, stream, y3codec.Path(readingID, noiseID)) {
		if err != nil {
			return nil, err
		}
		recent[len(latencies)%window] = noise
		latencies = append(latencies, time.Since(<-sent))
		if _, err := fmt.Fprintf(out, "noise %.0f, average %.1f\n", noise, mean(recent[:min(len(latencies), window)])); err != nil {
			return nil, err
		}
	}
	return latencies, nil
}

func mean(values []float32) (sum float32) {
	for _, v := range values {
		sum += v
	}
	return sum / float32(len(values))
}
