package wkt_test

import (
	"encoding/json"
	"fmt"
	"log"
	"math"
	"testing"
	"time"

	"github.com/skimwire/skimwire/examples/documents/docs"
	"github.com/skimwire/skimwire/wellknown/wkt"
)

func Example() {
	wkt.Register[docs.Goods]()
	packed, err := wkt.NewAny(&docs.Goods{Name: "toaster"})
	if err != nil {
		log.Fatal(err)
	}
	text, err := json.Marshal([]any{packed, wkt.NewDuration(1500 * time.Millisecond)})
	fmt.Println(string(text), err)

	var goods docs.Goods
	fmt.Println(packed.DecodeTo(&goods), goods.Name)
	fmt.Println(packed.DecodeTo(new(docs.Owner)))
	// Output:
	// [{"@type":"type.googleapis.com/docs.Goods","name":"toaster"},"1.500s"] <nil>
	// <nil> toaster
	// the Any holds "type.googleapis.com/docs.Goods", not docs.Owner
}

func TestTimes(t *testing.T) {
	for _, d := range []time.Duration{0, -1500 * time.Millisecond, math.MinInt64, math.MaxInt64} {
		if got := new(wkt.NewDuration(d)).AsDuration(); got != d {
			t.Errorf("%v comes back as %v", d, got)
		}
		if at := time.Unix(0, int64(d)); !new(wkt.NewTimestamp(at)).AsTime().Equal(at) {
			t.Errorf("%v does not come back", at)
		}
	}
	if got := (&wkt.Duration{Seconds: math.MaxInt64}).AsDuration(); got != math.MaxInt64 {
		t.Errorf("the longest Duration is %v", got)
	}
}
