package filter_test

import (
	"fmt"
	"log"

	"github.com/skimwire/skimwire"
	"github.com/skimwire/skimwire/filter"
	"github.com/skimwire/skimwire/format/json"
)

func Example() {
	where, err := filter.Parse(`amount > 10 && ^country in ["DE", "FR"]`)
	if err != nil {
		log.Fatal(err)
	}
	plan, err := skimwire.Options{Each: "goods", Where: where}.Compile(json.Format, nil, "name")
	if err != nil {
		log.Fatal(err)
	}
	msg := []byte(`{"country": "FR", "goods": [{"name": "tea", "amount": 15}, {"name": "salt", "amount": 2}]}`)
	for row, err := range plan.Rows(new(skimwire.Row), msg) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(row.Value(0))
	}
	// Output: tea
}
