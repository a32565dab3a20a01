package fbsfile_test

import (
	"fmt"
	"log"

	"github.com/skimwire/skimwire/schema/fbsfile"
)

func ExampleLoad() {
	s, err := fbsfile.Load("../../examples/documents/docs.fbs")
	if err != nil {
		log.Fatal(err)
	}
	root, err := s.Message("") // the root_type
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(root.FullName, "has a", root.Field("goods").Type)
	// Output: docs.Document has a list of docs.Goods
}
