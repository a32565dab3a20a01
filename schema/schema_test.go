package schema_test

import (
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/skimwire/skimwire/schema"
)

func message(fullName string, fields ...*schema.Field) *schema.Message {
	return &schema.Message{Decl: schema.Decl{FullName: fullName}, Fields: fields}
}

func ExampleNew() {
	reading := message("sensor.Reading", &schema.Field{Decl: schema.Decl{Name: "celsius"}, Number: 1, Type: schema.Scalar("float")})
	s, err := schema.New(&schema.File{Language: schema.Proto, Messages: []*schema.Message{reading}})
	if err != nil {
		log.Fatal(err)
	}
	m, err := s.Message("Reading")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(m.FullName, m.Field("celsius").Type)
	// Output: sensor.Reading float32
}

func TestMessage(t *testing.T) {
	item := message("a.Item")
	list := &schema.Type{Kind: schema.List, Elem: &schema.Type{Kind: schema.MessageKind, Message: item}}
	s, err := schema.New(
		&schema.File{Messages: []*schema.Message{item, message("a.Order", &schema.Field{Type: list})}},
		&schema.File{Imported: true, Messages: []*schema.Message{message("b.Item"), message("b.Tag"), message("c.Tag")}},
	)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"": "a.Order", "Item": "a.Item", ".b.Item": "b.Item", "Tag": "could be b.Tag, c.Tag", "Ordr": `did you mean "a.Order"?`,
	} {
		m, err := s.Message(name)
		if err == nil && m.FullName != want || err != nil && !strings.HasSuffix(err.Error(), want) {
			t.Errorf("%q: got %v, %v; want %s", name, m, err, want)
		}
	}
	if _, err := schema.New(&schema.File{Messages: []*schema.Message{item, message("a.Item")}}); err == nil {
		t.Error("two messages may have one name")
	}
}
