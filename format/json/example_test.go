package json_test

import (
	"fmt"
	"log"

	"github.com/skimwire/skimwire"
	"github.com/skimwire/skimwire/format/json"
)

// JSON needs no schema: paths are key names.
func Example() {
	plan, err := skimwire.Compile(json.Format, nil, "user.name", "user.id")
	if err != nil {
		log.Fatal(err)
	}
	var row skimwire.Row
	if err := plan.Pick(&row, []byte(`{"user": {"id": 9007199254740993, "name": "Ada"}}`)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(row.Value(0), row.Value(1).Int())
	// Output: Ada 9007199254740993
}
