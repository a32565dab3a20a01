package flatbuffers_test

import (
	"fmt"
	"log"

	"github.com/skimwire/skimwire"
	"github.com/skimwire/skimwire/format/flatbuffers"
	"github.com/skimwire/skimwire/format/json"
	"github.com/skimwire/skimwire/schema/fbsfile"
	"github.com/skimwire/skimwire/schema/protofile"
)

func Example() {
	s, err := fbsfile.Load("../../examples/documents/docs.fbs")
	if err != nil {
		log.Fatal(err)
	}
	doc := s.Lookup("docs.Document")
	conv, err := skimwire.NewConverter(json.Format, flatbuffers.Format, doc)
	if err != nil {
		log.Fatal(err)
	}
	msg, err := conv.Append(nil, []byte(`{"delivery":{"company":"Acme"}}`))
	if err != nil {
		log.Fatal(err)
	}

	plan, err := skimwire.Options{Strict: true}.Compile(flatbuffers.Format, doc, "delivery.company")
	if err != nil {
		log.Fatal(err)
	}
	var row skimwire.Row
	if err := plan.Pick(&row, msg); err != nil {
		log.Fatal(err)
	}
	fmt.Println(row.Value(0))
	fmt.Println(plan.Pick(&row, msg[:len(msg)-5]))
	// Output:
	// Acme
	// byte 44: field delivery.company: truncated
}

func ExampleFBS() {
	s, err := protofile.Load("../../examples/documents/docs.proto")
	if err != nil {
		log.Fatal(err)
	}
	text, err := flatbuffers.FBS(s.Lookup("docs.Goods"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(text)
	// Output:
	// // The FlatBuffers layout of Goods.
	//
	// namespace docs;
	//
	// table Goods {
	//   name:string (id: 0);
	//   amount:int32 (id: 1);
	//   code:string (id: 2);
	// }
	//
	// root_type Goods;
}
