package wellknown_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/fieldmaskpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/skimwire/skimwire/wellknown"
)

func Example() {
	seconds, nanos, _ := wellknown.ParseTimestamp([]byte("2024-02-29T12:00:00.5+01:00"))
	text, _ := wellknown.AppendTimestamp(nil, seconds, nanos)
	fmt.Printf("%s\n", text)
	// Output: 2024-02-29T11:00:00.500Z
}

// checkWritten holds the result of an Append function to protojson's.
func checkWritten(t *testing.T, m proto.Message, got []byte, err error) {
	t.Helper()
	want, refErr := protojson.Marshal(m)
	if (err == nil) != (refErr == nil) || err == nil && strconv.Quote(string(got)) != string(want) {
		t.Fatalf("%v: got %s, %v; want %s, %v", m, got, err, want, refErr)
	}
}

// checkParsed holds what a Parse function accepted to protojson's reading.
func checkParsed(t *testing.T, text []byte, got proto.Message, err error) {
	t.Helper()
	want := got.ProtoReflect().New().Interface()
	if err == nil && (protojson.Unmarshal([]byte(strconv.Quote(string(text))), want) != nil || !proto.Equal(got, want)) {
		t.Fatalf("%q: got %v, want %v", text, got, want)
	}
}

func TestRandomTimes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		seconds, unit := int64(rng.Uint64())>>(24+rng.IntN(40)), []int32{1, 1e3, 1e6, 1e9}[rng.IntN(4)]
		nanos := (rng.Int32N(2.1e9) - 1.05e9) / unit * unit

		text, err := wellknown.AppendTimestamp(nil, seconds, nanos)
		checkWritten(t, &timestamppb.Timestamp{Seconds: seconds, Nanos: nanos}, text, err)
		if s, n, backErr := wellknown.ParseTimestamp(text); err == nil && (s != seconds || n != nanos) {
			t.Fatalf("%s reads back as %d, %d, %v", text, s, n, backErr)
		}
		text, err = wellknown.AppendDuration(nil, seconds, nanos)
		checkWritten(t, &durationpb.Duration{Seconds: seconds, Nanos: nanos}, text, err)
		if s, n, backErr := wellknown.ParseDuration(text); err == nil && (s != seconds || n != nanos) {
			t.Fatalf("%s reads back as %d, %d, %v", text, s, n, backErr)
		}
	}
}

func Fuzz(f *testing.F) {
	for _, seed := range []string{
		"2024-02-29T12:00:00.123456789-07:30", "2023-02-29T00:00:00Z", "2024-01-00T00:00:00Z", "0000-12-31T23:59:59Z",
		"-1.5s", "1.0000000001s", "s", "a.b_c", "aB.c", "a_1", "a_", "a..b",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		seconds, nanos, err := wellknown.ParseTimestamp(text)
		checkParsed(t, text, &timestamppb.Timestamp{Seconds: seconds, Nanos: nanos}, err)
		if seconds, nanos, err = wellknown.ParseDuration(text); !bytes.HasPrefix(bytes.TrimLeft(text, "+-"), []byte("0")) { // protojson refuses 01s
			checkParsed(t, text, &durationpb.Duration{Seconds: seconds, Nanos: nanos}, err)
		}
		path, err := wellknown.AppendParsedMaskPath(nil, text)
		checkParsed(t, text, &fieldmaskpb.FieldMask{Paths: []string{string(path)}}, err)
		path, err = wellknown.AppendMaskPath(nil, text)
		checkWritten(t, &fieldmaskpb.FieldMask{Paths: []string{string(text)}}, path, err)
	})
}
