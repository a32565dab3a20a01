package main

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"
)

func mustTLS(t *testing.T) (server, client *tls.Config) {
	server, client, err := newTLS()
	if err != nil {
		t.Fatal(err)
	}
	return server, client
}

func TestSlidingAverage(t *testing.T) {
	server, client := mustTLS(t)
	var out strings.Builder
	if latencies, err := run(t.Context(), &out, server, client, 50, 0); err != nil || len(latencies) != 50 {
		t.Fatalf("got %d readings, %v", len(latencies), err)
	}
	sums := []float64{0}
	for line := range strings.Lines(out.String()) {
		var noise, average float64
		if _, err := fmt.Sscanf(line, "noise %f, average %f", &noise, &average); err != nil || noise < 40 || noise >= 60 {
			t.Fatalf("%q: %v", line, err)
		}
		n := len(sums)
		sums = append(sums, sums[n-1]+noise)
		if want := (sums[n] - sums[max(0, n-window)]) / float64(min(n, window)); math.Abs(average-want) > 0.051 {
			t.Errorf("line %d: the average is %v, want %v", n, average, want)
		}
	}
	if len(sums) != 51 {
		t.Errorf("got %d lines", len(sums)-1)
	}
}

func TestCertificateIsVerified(t *testing.T) {
	server, _ := mustTLS(t)
	_, stranger := mustTLS(t)
	_, err := run(t.Context(), io.Discard, server, stranger, 1, 0)
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); !ok {
		t.Errorf("got %v", err)
	}
}
