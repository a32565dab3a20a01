package vppfile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/skimwire/skimwire/schema"
)

var builtins = map[string]schema.Kind{
	"bool": schema.Bool, "f64": schema.Float64, "string": schema.String,
	"i8": schema.Int8, "i16": schema.Int16, "i32": schema.Int32, "i64": schema.Int64,
	"u8": schema.Uint8, "u16": schema.Uint16, "u32": schema.Uint32, "u64": schema.Uint64,
}

// maxDepth bounds how deep types may be defined by other types.
const maxDepth = 100

// lookup returns the type that ref names. It may be shared.
func (m *module) lookup(ref *node) (*schema.Type, error) {
	if err := ref.expect(str, "a type's name"); err != nil {
		return nil, err
	}
	if k, ok := builtins[ref.text]; ok {
		return &schema.Type{Kind: k}, nil
	}
	name := strings.TrimSuffix(strings.TrimPrefix(ref.text, "vl_api_"), "_t")
	d := m.decls[name]
	if d == nil {
		names := slices.Collect(maps.Keys(builtins))
		for name := range m.decls {
			names = append(names, "vl_api_"+name+"_t")
		}
		return nil, ref.errorf("no type %q%s", ref.text, hint(ref.text, names))
	}
	err := m.resolve(d)
	return d.typ, err
}

// resolve gives d its type: that of an equal declaration, if there was one.
func (m *module) resolve(d *decl) (err error) {
	switch {
	case d.typ != nil:
		return nil
	case d.begun:
		return d.node.errorf("type %s contains itself", d.name)
	case m.depth == maxDepth:
		return d.node.errorf("types nest more than %d deep", maxDepth)
	}
	d.begun = true
	m.depth++
	defer func() { m.depth-- }()

	t := &schema.Type{Kind: schema.MessageKind}
	var signature string
	switch d.section {
	case "types":
		t.Message, signature, err = m.record(d.node, schema.Struct)
	case "unions":
		t.Message, signature, err = m.record(d.node, schema.Overlay)
	case "aliases":
		if t, err = m.alias(d); err == nil {
			signature = typeSignature(t)
		}
	default:
		t.Kind = schema.EnumKind
		t.Enum, signature, err = enum(d.node, d.section == "enumflags")
	}
	if err != nil {
		return err
	}
	signature = d.section + " " + d.name + " " + signature
	if m.types[signature] == nil {
		if m.types[signature] = t; t.Alias == "" {
			m.adopt(t, d.name)
		}
	}
	d.typ = m.types[signature]
	return nil
}

// adopt makes a new message or enum a part of the module. Modules that do not
// import each other may use one name for different things, and then all but the
// first are qualified.
func (m *module) adopt(t *schema.Type, name string) {
	fullName := name
	for m.names[fullName] {
		fullName = m.file.Package + "." + fullName
	}
	m.names[fullName] = true
	if t.Message != nil {
		qualify(t.Message, fullName)
		m.file.Messages = append(m.file.Messages, t.Message)
		return
	}
	t.Enum.FullName = fullName
	m.file.Enums = append(m.file.Enums, t.Enum)
}

func qualify(msg *schema.Message, fullName string) {
	msg.FullName = fullName
	for _, f := range msg.Fields {
		f.FullName = fullName + "." + f.Name
	}
}

// typeSignature returns a text that only equal types share. Their messages and
// enums are merged already, and so have names of their own.
func typeSignature(t *schema.Type) string {
	if t.Elem != nil {
		return fmt.Sprintf("%s[%d]%s", t.Alias, t.Len, typeSignature(t.Elem))
	}
	return fmt.Sprintf("%s(%d %d %v)", t.Alias, t.Len, t.Kind, t)
}

func (m *module) alias(d *decl) (*schema.Type, error) {
	target, err := m.lookup(d.node.get("type"))
	if length := d.node.get("length"); err == nil && length.kind != missing {
		target, err = arrayOf(target, length)
	}
	if err != nil {
		return nil, err
	}
	t := *target
	t.Alias = d.name
	return &t, nil
}

// arrayOf returns the type of an array. A length of 0 means that it varies.
func arrayOf(elem *schema.Type, length *node) (*schema.Type, error) {
	n, err := strconv.ParseUint(length.text, 10, 31)
	switch {
	case err != nil || length.kind != number:
		return nil, length.errorf("a length must be a whole number under 2 GiB, with no quotes or decimal point")
	case elem.Alias == "" && elem.Kind == schema.String:
		return &schema.Type{Kind: schema.String, Len: int(n)}, nil
	case elem.Alias == "" && elem.Kind == schema.Uint8:
		return &schema.Type{Kind: schema.Bytes, Len: int(n)}, nil
	}
	depth := 0
	for t := elem; t != nil; t = t.Elem {
		if depth++; depth == maxDepth {
			return nil, length.errorf("arrays nest more than %d deep", maxDepth)
		}
	}
	return &schema.Type{Kind: schema.List, Len: int(n), Elem: elem}, nil
}

// members returns what follows the name in a declaration, less its trailer.
func members(n *node) []*node {
	if trailer(n).kind == object {
		return n.items[1 : len(n.items)-1]
	}
	return n.items[1:]
}

func enum(n *node, flags bool) (e *schema.Enum, signature string, err error) {
	base := trailer(n).get("enumtype")
	e = &schema.Enum{Decl: describe(n), Base: builtins[cmp.Or(base.text, "u32")], Flags: flags}
	if !e.Base.Signed() && !e.Base.Unsigned() {
		return nil, "", base.errorf("enum %s: %q is no type of integer", e.Name, base.text)
	}
	parts, seen := []string{e.Base.String()}, make(map[string]bool)
	for _, pair := range members(n) {
		name, err := nameAt(pair, 0, "an enum's value")
		if err != nil {
			return nil, "", err
		}
		bits, ok := integer(pair.at(1).text, e.Base)
		if !ok {
			return nil, "", pair.errorf("%s needs a number of type %v", name, e.Base)
		}
		if seen[name] {
			return nil, "", pair.errorf("enum %s has two values named %s", e.Name, name)
		}
		seen[name] = true
		e.Values = append(e.Values, &schema.EnumValue{Decl: schema.Decl{Name: name, FullName: name, Pos: pair.pos}, Number: bits})
		parts = append(parts, name, strconv.FormatInt(bits, 10))
	}
	return e, strings.Join(parts, " "), nil
}

// integer returns the bits of an integer of kind k. As in C, a number of the
// same width but the other signedness stands for its bits: -1 for all ones.
func integer(text string, k schema.Kind) (bits int64, ok bool) {
	width := 8 * k.Size()
	bits, err := strconv.ParseInt(text, 0, width)
	if err != nil {
		var u uint64
		u, err = strconv.ParseUint(text, 0, width)
		bits = int64(u)
	}
	if shift := 64 - width; k.Signed() {
		bits = bits << shift >> shift
	} else {
		bits = int64(uint64(bits) << shift >> shift)
	}
	return bits, err == nil
}
