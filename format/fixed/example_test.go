package fixed_test

import (
	"encoding/hex"
	"fmt"
	"log"

	"github.com/skimwire/skimwire"
	"github.com/skimwire/skimwire/format/fixed"
	"github.com/skimwire/skimwire/schema/protofile"
)

func Example() {
	s, err := protofile.Load("../../examples/packets/packets.proto")
	if err != nil {
		log.Fatal(err)
	}
	plan, err := skimwire.Compile(fixed.Format, s.Lookup("packets.Record"), "length", "data")
	if err != nil {
		log.Fatal(err)
	}
	msg, _ := hex.DecodeString("00060a24182022400002000005ea00000002000100000102")
	var row skimwire.Row
	if err := plan.Pick(&row, msg); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d bytes, starting %x\n", row.Value(0).Uint(), row.Value(1).Bytes())
	// Output: 1514 bytes, starting 0102
}
