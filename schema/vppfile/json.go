package vppfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strconv"

	"github.com/skimwire/skimwire/schema"
)

type kind uint8

const (
	missing kind = iota
	null
	boolean
	number
	str
	array
	object
)

var kindNames = [...]string{"nothing", "null", "a bool", "a number", "a string", "an array", "an object"}

// A node is a JSON value with its place, which package encoding/json does not keep.
type node struct {
	kind  kind
	text  string  // of a bool, a number or a string
	key   string  // if it is an object's member
	items []*node // elements or members
	pos   schema.Position
}

// at returns an array's i'th element. If there is none, it is of kind missing.
func (n *node) at(i int) *node {
	if i < len(n.list()) {
		return n.items[i]
	}
	return &node{pos: n.pos}
}

// list returns an array's elements.
func (n *node) list() []*node {
	if n.kind != array {
		return nil
	}
	return n.items
}

// get returns an object's member. If there is none, it is of kind missing.
func (n *node) get(key string) *node {
	for _, item := range n.items {
		if item.key == key {
			return item
		}
	}
	return &node{pos: n.pos}
}

func (n *node) errorf(format string, args ...any) error { return schema.Errorf(n.pos, format, args...) }

// expect returns an error unless n, which is called what, is of kind k.
func (n *node) expect(k kind, what string) error {
	if n.kind != k {
		return n.errorf("%s must be %s, but here is %s", what, kindNames[k], kindNames[n.kind])
	}
	return nil
}

// maxNesting is far more than the format uses.
const maxNesting = 64

type parser struct {
	*json.Decoder
	name  string
	data  []byte
	lines []int // where each starts
}

func parseJSON(name string, data []byte) (*node, error) {
	p := &parser{Decoder: json.NewDecoder(bytes.NewReader(data)), name: name, data: data, lines: []int{0}}
	p.UseNumber()
	for i, c := range data {
		if c == '\n' || c == '\r' && !bytes.HasPrefix(data[i+1:], []byte{'\n'}) {
			p.lines = append(p.lines, i+1)
		}
	}
	// Only Unmarshal gives a fault's true offset.
	if err := json.Unmarshal(data, new(json.RawMessage)); err != nil {
		offset := len(data)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			offset = max(int(syntax.Offset)-1, 0)
		}
		return nil, schema.Errorf(p.position(offset), "not valid JSON: %w%s", err, remedy(data, offset))
	}
	return p.value(maxNesting)
}

// remedy returns a clause about the likely cause of a syntax error at an offset.
func remedy(data []byte, offset int) string {
	before, rest := bytes.TrimSpace(data[:offset]), data[offset:]
	switch {
	case bytes.Contains(data, []byte("option version")), len(before) == 0 && bytes.Contains(data, []byte("define ")):
		return "; this looks like an .api source, which vppapigen turns into " + suffix
	case len(before) == 0 && bytes.HasPrefix(rest, []byte("\x1f\x8b")):
		return "; the file is compressed with gzip"
	case bytes.HasPrefix(rest, []byte("/")), bytes.HasPrefix(rest, []byte("#")):
		return "; JSON has no comments"
	case bytes.HasSuffix(before, []byte(",")) && len(rest) > 0 && (rest[0] == ']' || rest[0] == '}'):
		return "; remove the comma before it"
	case json.Valid(before) && bytes.HasPrefix(rest, []byte("{")):
		return "; keep each module in a file of its own, or put them in one array"
	}
	return ""
}

func (p *parser) position(offset int) schema.Position {
	line, _ := slices.BinarySearch(p.lines, offset+1)
	return schema.Position{File: p.name, Line: line, Column: offset - p.lines[line-1] + 1}
}

// value reads the next value, or key, of text that is known to be valid.
func (p *parser) value(depth int) (*node, error) {
	n := &node{kind: null, pos: p.position(len(p.data) - len(bytes.TrimLeft(p.data[p.InputOffset():], " \t\r\n,:")))}
	token, err := p.Token()
	if err != nil {
		return nil, n.errorf("%w", err)
	}
	if depth == 0 {
		return nil, n.errorf("JSON nests more than %d deep", maxNesting)
	}
	switch token := token.(type) {
	case bool:
		n.kind, n.text = boolean, strconv.FormatBool(token)
	case json.Number:
		n.kind, n.text = number, token.String()
	case string:
		n.kind, n.text = str, token
	case json.Delim:
		if n.kind = array; token == '{' {
			n.kind = object
		}
		return n, p.items(n, depth-1)
	}
	return n, nil
}

// items reads the rest of an array or an object.
func (p *parser) items(n *node, depth int) (err error) {
	seen := make(map[string]bool)
	for p.More() {
		key := new(node)
		if n.kind == object {
			if key, err = p.value(depth); err != nil {
				return err
			}
			if seen[key.text] {
				return key.errorf("the key %q occurs twice", key.text)
			}
			seen[key.text] = true
		}
		item, err := p.value(depth)
		if err != nil {
			return err
		}
		item.key, n.items = key.text, append(n.items, item)
	}
	if _, err := p.Token(); err != nil {
		return n.errorf("%w", err)
	}
	return nil
}
