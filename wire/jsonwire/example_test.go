package jsonwire_test

import (
	"fmt"
	"log"

	"github.com/skimwire/skimwire/wire/jsonwire"
)

func Example() {
	b := []byte(`{"id": 7, "tags": ["a", "b"]}`)
	for i, more := jsonwire.First(b, 0); more; {
		key, _, start, err := jsonwire.ConsumeKey(b, i)
		if err != nil {
			log.Fatal(err)
		}
		end, err := jsonwire.Check(b, start, 10)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s is %s\n", key, b[start:end])
		if i, more, err = jsonwire.Next(b, end, '}'); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// id is 7
	// tags is ["a", "b"]
}
