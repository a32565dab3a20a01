package skimwire_test

import (
	"fmt"
	"log"
	"os"

	"github.com/skimwire/skimwire"
	"github.com/skimwire/skimwire/filter"
	"github.com/skimwire/skimwire/format/json"
	"github.com/skimwire/skimwire/format/protobuf"
	"github.com/skimwire/skimwire/schema"
	"github.com/skimwire/skimwire/schema/protofile"
	"github.com/skimwire/skimwire/stream"
)

func Example() {
	s, err := protofile.Load("examples/documents/docs.proto")
	if err != nil {
		log.Fatal(err)
	}
	doc, err := s.Message("docs.Document")
	if err != nil {
		log.Fatal(err)
	}
	plan, err := skimwire.Compile(protobuf.Format, doc, "department.code", "goods[].amount")
	if err != nil {
		log.Fatal(err)
	}

	file, err := os.Open("examples/documents/docs.bin")
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	messages, err := stream.NewReader(file, stream.Options{Frame: stream.Varint})
	if err != nil {
		log.Fatal(err)
	}

	var row skimwire.Row // reused, so that picking allocates nothing
	for msg, err := range messages.All() {
		if err == nil {
			err = plan.Pick(&row, msg.Data)
		}
		if err != nil {
			log.Fatal(err)
		}
		var total int64
		for amount := range row.Value(1).Elements() {
			total += amount.Int()
		}
		fmt.Printf("%s %d\n", row.Value(0).Bytes(), total)
	}
	// Output:
	// north 15
	// south 14
	// north 44
}

func document() *schema.Message {
	s, err := protofile.Load("examples/documents/docs.proto")
	if err != nil {
		log.Fatal(err)
	}
	return s.Lookup("docs.Document")
}

func ExamplePlan_Rows() {
	where, err := filter.Parse("amount > 10")
	if err != nil {
		log.Fatal(err)
	}
	plan, err := skimwire.Options{Each: "goods", Where: where}.Compile(json.Format, document(), "^name", "name")
	if err != nil {
		log.Fatal(err)
	}
	msg := []byte(`{"name":"order","goods":[{"name":"kettle","amount":2},{"name":"mug","amount":12}]}`)
	for row, err := range plan.Rows(new(skimwire.Row), msg) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(row.Value(0), row.Value(1))
	}
	// Output: order mug
}

func ExampleConverter() {
	opts := skimwire.ConvertOptions{Drop: []string{"owner.secret"}}
	c, err := opts.NewConverter(json.Format, protobuf.Format, document())
	if err != nil {
		log.Fatal(err)
	}
	msg, err := c.Append(nil, []byte(`{"owner":{"uuid":"u","secret":"hush"}}`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("% x\n", msg)
	// Output: 22 03 0a 01 75
}
