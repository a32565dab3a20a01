package fixedwire_test

import (
	"bytes"
	"fmt"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/skimwire/skimwire/wire/fixedwire"
)

func Example() {
	b := fixedwire.AppendUint(nil, 1514, 2)
	b = fixedwire.AppendString(b, "eth0")
	name, _ := fixedwire.ConsumeString(b[2:])
	fmt.Printf("%x holds %d and %s\n", b, fixedwire.Uint(b[:2]), name)
	// Output: 05ea0000000465746830 holds 1514 and eth0
}

func TestIntegers(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		width, v := 1+rng.IntN(8), int64(rng.Uint64())>>rng.IntN(64)
		b := fixedwire.AppendUint(nil, uint64(v), width)
		modulus := new(big.Int).Lsh(big.NewInt(1), uint(8*width))
		want := new(big.Int).Mod(big.NewInt(v), modulus)
		if !bytes.Equal(b, want.FillBytes(make([]byte, width))) || fixedwire.Uint(b) != want.Uint64() {
			t.Fatalf("%d in %d bytes is %x, and reads as %d", v, width, b, fixedwire.Uint(b))
		}
		if fixedwire.FitsUint(uint64(v), width) != (want.Uint64() == uint64(v)) {
			t.Fatalf("FitsUint(%d, %d) is wrong", uint64(v), width)
		}
		if b[0] >= 0x80 {
			want.Sub(want, modulus)
		}
		if fixedwire.Int(b) != want.Int64() || fixedwire.FitsInt(v, width) != (want.Int64() == v) {
			t.Fatalf("%d in %d bytes reads as %d, want %v", v, width, fixedwire.Int(b), want)
		}
	}
}

func FuzzStrings(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x02hi!"), uint16(600))
	f.Add([]byte("text"), uint16(4))
	f.Fuzz(func(t *testing.T, b []byte, size uint16) {
		if v, n := fixedwire.ConsumeString(b); n >= 0 && !bytes.Equal(fixedwire.AppendString(nil, v), b[:n]) {
			t.Fatalf("%x does not come back", b[:n])
		}
		out, err := fixedwire.AppendText(nil, b, int(size), int(size))
		if fits := len(b) <= int(size) && !bytes.Contains(b, []byte{0}); fits != (err == nil) ||
			fits && (len(out) != int(size) || !bytes.Equal(fixedwire.Text(out), b)) {
			t.Fatalf("%q in %d bytes is %x, %v", b, size, out, err)
		}
	})
}
