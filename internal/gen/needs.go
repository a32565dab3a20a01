package gen

import "github.com/skimwire/skimwire/schema"

// Needs is a set of messages that has all that they contain, so that code can
// be generated for them alone.
type Needs map[*schema.Message]bool

// Add adds m, which may be nil, and the messages in it at any depth.
func (n Needs) Add(m *schema.Message) {
	if m != nil && !n[m] {
		n[m] = true
		for _, f := range m.Fields {
			n.Add(f.Type.Leaf().Message)
		}
	}
}
