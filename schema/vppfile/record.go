package vppfile

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/skimwire/skimwire/schema"
)

// record reads a message, a type or a union. It also returns a text that only
// equal declarations share.
func (m *module) record(n *node, shape schema.Shape) (msg *schema.Message, signature string, err error) {
	if _, err := nameAt(n, 0, "a message"); err != nil {
		return nil, "", err
	}
	msg = &schema.Message{Decl: describe(n), Shape: shape}
	var b strings.Builder
	earlier := make(map[string]*schema.Field)
	for _, member := range members(n) {
		f, err := m.field(member, earlier)
		if err != nil {
			return nil, "", err
		}
		if earlier[f.Name] != nil {
			return nil, "", member.errorf("%s has two fields named %s", msg.Name, f.Name)
		}
		if shape == schema.Overlay { // a member that is given counts, even if it is zero
			f.Presence = schema.Explicit
		}
		earlier[f.Name], msg.Fields = f, append(msg.Fields, f)
		f.Number = int32(len(msg.Fields))
		fmt.Fprintf(&b, "%s %s %#v", f.Name, typeSignature(f.Type), f.Default)
		if f.Count != nil {
			b.WriteString(" by " + f.Count.Name)
		}
		b.WriteByte(';')
	}
	return msg, b.String(), nil
}

// field reads a type and a name, which a length, a count and options may follow.
func (m *module) field(n *node, earlier map[string]*schema.Field) (*schema.Field, error) {
	name, err := nameAt(n, 1, "a field")
	if err != nil {
		return nil, err
	}
	f := &schema.Field{Decl: schema.Decl{Name: name, Pos: n.pos}}
	if f.Type, err = m.lookup(n.at(0)); err != nil {
		return nil, err
	}
	rest := members(n)[1:]
	if len(rest) > 2 {
		return nil, rest[2].errorf("field %s has more than a length, a count and options", name)
	}
	if len(rest) > 0 {
		if f.Type, err = arrayOf(f.Type, rest[0]); err != nil {
			return nil, err
		}
	}
	if len(rest) > 1 && f.Type.Len == 0 { // a count does not shorten an array of fixed size
		if f.Count = earlier[rest[1].text]; f.Count == nil {
			return nil, rest[1].errorf("field %s: its count, %q, is no earlier field%s",
				name, rest[1].text, hint(rest[1].text, slices.Collect(maps.Keys(earlier))))
		}
	}
	// These do not change the layout, so one that leads nowhere is passed over.
	f.Case = trailer(n).get("case").text
	by := earlier[trailer(n).get("discriminator").text]
	if by != nil && by.Type.Enum != nil && f.Type.Message != nil && f.Type.Message.Shape == schema.Overlay {
		f.Discriminator = by
	}
	if def := trailer(n).get("default"); def.kind != missing && def.kind != null {
		var ok bool
		if f.Default, ok = defaultOf(f.Type, def); !ok {
			return nil, def.errorf("field %s: the default %q is not of type %v", name, def.text, f.Type)
		}
	}
	return f, nil
}

// defaultOf returns n as the default of a field of type t: nil if it is t's zero.
func defaultOf(t *schema.Type, n *node) (def any, ok bool) {
	switch base := t.Base(); {
	case n.kind == array || n.kind == object:
		return nil, false
	case base == schema.String:
		return unlessZero(n.text), n.kind == str
	case base == schema.Bool: // a bool, its name in a string, or any number
		if f, err := strconv.ParseFloat(n.text, 64); err == nil {
			return unlessZero(f != 0), true
		}
		b, err := strconv.ParseBool(n.text)
		return unlessZero(b), err == nil
	case base == schema.Float64:
		f, err := strconv.ParseFloat(n.text, 64)
		return unlessZero(f), err == nil
	case base.Size() == 0: // only a zero can stand for a whole array or struct
		return nil, n.text == "0"
	case t.Enum != nil && t.Enum.ByName(n.text) != nil:
		return unlessZero(t.Enum.ByName(n.text).Number), true
	}
	text := n.text
	if bit, ok := map[string]string{"false": "0", "true": "1"}[text]; ok { // on a u8 that serves as a bool
		text = bit
	}
	bits, ok := integer(text, t.Base())
	if t.Kind.Unsigned() {
		return unlessZero(uint64(bits)), ok
	}
	return unlessZero(bits), ok
}

func unlessZero[T comparable](v T) any {
	if v == *new(T) {
		return nil
	}
	return v
}
