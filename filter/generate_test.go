package filter_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"

	"github.com/skimwire/skimwire/schema"
)

// A generator writes well-typed expressions over a message type. Where cel-go
// is stricter, «ours¦theirs» holds both ways to say the same thing.
type generator struct {
	*rand.Rand
	root *schema.Message
	vars []term
}

type term struct {
	text string
	typ  *schema.Type
}

var alternatives = regexp.MustCompile("«([^¦]*)¦([^»]*)»")

func sides(both string) (ours, theirs string) {
	return alternatives.ReplaceAllString(both, "$1"), alternatives.ReplaceAllString(both, "$2")
}

var literals = map[string][]string{
	"bool":   {"true", "false"},
	"int":    {"0", "1", "2", "3", "-1", "-3", "7", "100", "0x7f", "2147483648", "9223372036854775807", "-9223372036854775808"},
	"uint":   {"0u", "1u", "2u", "255u", "4294967296u", "9223372036854775808u", "18446744073709551615u"},
	"double": {"0.0", "-0.0", "1.0", ".25", "0.1", "-2.5", "1e-7", "1e19", "9223372036854775807.0", "1e308"},
	"string": {`""`, `"a"`, `'b'`, `"0"`, `"19"`, `"é"`, `"untitled"`, `"\x61\n"`, `r"\"`, `"""a"[]"""`, `"^x = 1:int32"`},
	"bytes":  {`b""`, `b"a"`, `b"\x00\xff"`, `b'\200'`},
	"timestamp": {
		`timestamp(0)`, `timestamp("1970-01-01T00:00:00Z")`, `timestamp("2024-02-29T12:00:00.5+05:30")`,
		`timestamp("9999-12-31T23:59:59.999999999Z")`, `timestamp("0001-01-01T00:00:00Z")`,
		`timestamp("1969-12-31T14:30:00-09:30")`, `timestamp("2024-02-29T06:30:00.5Z")`,
	},
	"duration": {`duration("0s")`, `duration("1ns")`, `duration("-1.5h")`, `duration("2562047h")`},
}

var (
	scalars = []string{"bool", "int", "uint", "double", "string", "bytes", "timestamp", "duration"}
	numbers = scalars[1:4]
)

// celType returns the name of the CEL scalar that t is, if any.
func celType(t *schema.Type) string {
	switch {
	case t.Kind.Signed() || t.Kind == schema.EnumKind:
		return "int"
	case t.Kind.Unsigned():
		return "uint"
	case t.Kind == schema.Float32 || t.Kind == schema.Float64:
		return "double"
	case isWrapper(t):
		return celType(t.Message.Fields[0].Type)
	case t.Kind == schema.MessageKind && t.Message.File.Package == "google.protobuf":
		return strings.ToLower(t.Message.Name)
	case t.Kind == schema.Bool || t.Kind == schema.String || t.Kind == schema.Bytes:
		return t.Kind.String()
	}
	return ""
}

func isWrapper(t *schema.Type) bool {
	return t.Kind == schema.MessageKind && strings.HasSuffix(t.Message.Name, "Value")
}

func pick[T any](g *generator, from ...T) T { return from[g.IntN(len(from))] }

// path returns a path to something that suits, if it comes upon one.
func (g *generator) path(depth int, suits func(term) bool) (term, bool) {
	for range 60 {
		t := term{pick(g, "", "", "", "this"), &schema.Type{Kind: schema.MessageKind, Message: g.root}}
		if len(g.vars) > 0 && g.IntN(3) > 0 {
			t = pick(g, g.vars...)
		}
		for range 5 {
			if t.text != "" && suits(t) {
				return t, true
			}
			if celType(t.typ) != "" {
				break
			}
			t = g.step(t, depth)
		}
	}
	return term{}, false
}

func (g *generator) step(t term, depth int) term {
	switch {
	case t.typ.Kind == schema.MessageKind:
		f := pick(g, t.typ.Message.Fields...)
		if f.Extension {
			return t
		}
		return term{strings.TrimPrefix(t.text+"."+f.Name, "."), f.Type}
	case t.typ.Kind == schema.List && g.IntN(4) > 0:
		return term{t.text + pick(g, "[0]", "[0]", "[1]", "[ 2 ]"), t.typ.Elem}
	case t.typ.Kind == schema.List: // small, since cel-go cuts an index to 32 bits on 32-bit machines
		return term{t.text + "[" + g.expr("int", depth-2) + " % 5]", t.typ.Elem}
	case t.typ.Key.Kind == schema.String && g.IntN(3) == 0:
		return term{t.text + ".a", t.typ.Elem}
	case t.typ.Key.Kind == schema.Int32: // a literal key must fit
		return term{t.text + pick(g, "[0]", "[-1]", "[0 + "+g.expr("int", depth-2)+"]"), t.typ.Elem}
	}
	return term{t.text + "[" + g.expr(celType(t.typ.Key), depth-2) + "]", t.typ.Elem}
}

func (g *generator) expr(typ string, depth int) string {
	if depth > 0 && (typ == "bool" || g.IntN(3) > 0) {
		if s := g.operation(typ, depth-1); s != "" {
			return s
		}
	}
	if depth > -2 && g.IntN(4) > 0 {
		if t, ok := g.path(depth, func(t term) bool { return celType(t.typ) == typ }); ok {
			return t.text
		}
	}
	return pick(g, literals[typ]...)
}

// rules lists the operations that give each type. {int} stands for an int.
var rules = map[string][]string{
	"bool": {
		"({bool} && {bool})", "({bool} || {bool})", "({bool} || {bool} && {bool} || {bool})", "(!({bool}))",
		"{string}.startsWith({string})", "{string}.endsWith({string})", "{string}.contains({string})",
		`{string}.matches("^[a-c]")`, `matches({string}, r"\d$|é")`,
	},
	"int": {
		"({int} + {int})", "({int}-{int})", "({int} * {int})", "({int} / {int})", "({int} % {int})", "(-({int}))",
		"size({string})", "{bytes}.size()", "int({uint})", "int({double})", "int({string})", "int({timestamp})",
	},
	"uint": {
		"({uint} + {uint})", "({uint} - {uint})", "({uint} * {uint})", "({uint} / {uint})", "({uint} % {uint})",
		"uint({int})", "uint({double})", "uint({string})",
	},
	"double": {
		"({double} + {double})", "({double} - {double})", "({double} * {double})", "({double} / {double})", "(-({double}))",
		"double({int})", "double({uint})", "double({string})", "(«¦double»({int}) * {double})",
	},
	"string":    {"({string} + {string})"},
	"bytes":     {"({bytes} + {bytes})"},
	"timestamp": {"({timestamp} + {duration})", "({duration} + {timestamp})", "({timestamp} - {duration})", "timestamp({int})"},
	"duration":  {"({duration} + {duration})", "({duration} - {duration})", "({timestamp} - {timestamp})"},
}

var hole = regexp.MustCompile(`\{\w+\}`)

func (g *generator) operation(typ string, depth int) string {
	var rule string
	switch n := g.IntN(12); {
	case n == 0:
		rule = strings.ReplaceAll(pick(g, "({bool} ? {T} : {T})", "({bool}?{T}:{T})", "[{T}, {T}][{int} % 3]"), "T", typ)
	case n < 3 && typ == "int":
		if t, ok := g.path(depth, isContainer); ok {
			return "size(" + t.text + ")"
		}
	case n < 8 && typ == "bool":
		rule = g.predicate(depth)
	default:
		rule = pick(g, rules[typ]...)
	}
	return hole.ReplaceAllStringFunc(rule, func(s string) string { return g.expr(s[1:len(s)-1], depth) })
}

func isContainer(t term) bool { return t.typ.Elem != nil }

// predicate returns a rule for a test of values or of fields.
func (g *generator) predicate(depth int) string {
	order, typ := pick(g, "==", "!=", "<", "<=", ">", ">="), pick(g, scalars...)
	container, ok := g.path(depth, isContainer)
	if !ok {
		return "{bool}"
	}
	member := container.typ.Elem
	if container.typ.Key != nil {
		member = container.typ.Key
	}
	switch g.IntN(10) {
	case 0:
		return fmt.Sprintf("(«¦dyn»({%s}) %s {%s})", pick(g, numbers...), order, pick(g, numbers...))
	case 1:
		return strings.ReplaceAll(pick(g, "({T} in [{T}, {T}, {T}])", "([{T}, {T}] == [{T}, {T}])"), "T", typ)
	case 2:
		if typ := celType(member); typ != "" {
			return fmt.Sprintf("({%s} in %s)", typ, container.text)
		}
	case 3, 4:
		name := pick(g, "x", "y", "z")
		outer := g.vars
		g.vars = []term{{name, member}}
		for _, v := range outer {
			if v.text != name {
				g.vars = append(g.vars, v)
			}
		}
		defer func() { g.vars = outer }()
		return fmt.Sprintf("%s.%s(%s, %s)", container.text, pick(g, "exists", "all"), name, g.expr("bool", max(depth, 1)))
	case 5:
		t, ok := g.path(depth, func(t term) bool { return t.typ.Kind == schema.MessageKind && celType(t.typ) == "" })
		if !ok {
			break
		}
		if f := pick(g, t.typ.Message.Fields...); !f.Extension {
			return "has(" + t.text + "." + f.Name + ")"
		}
	case 6:
		if t, ok := g.path(depth, func(t term) bool { return t.typ.Enum != nil }); ok {
			name := pick(g, t.typ.Enum.Values...).Name
			full := t.typ.Enum.FullName + "." + name
			return fmt.Sprintf("(%s %s «%s¦%s»)", t.text, order, pick(g, name, full, `"`+name+`"`), full)
		}
		if t, ok := g.path(depth, func(t term) bool { return isWrapper(t.typ) }); ok {
			return "(" + t.text + pick(g, " == null)", " != null)")
		}
	case 7:
		if t, ok := g.path(depth, func(t term) bool { return t.typ.Key != nil && t.typ.Key.Kind == schema.String }); ok {
			return "has(" + t.text + ".a)"
		}
	}
	return fmt.Sprintf("({%s} %s {%[1]s})", typ, order)
}
