package gen

import (
	"github.com/skimwire/skimwire/internal/layout/y3layout"
	"github.com/skimwire/skimwire/schema"
)

// y3Format returns a dialect, "PVar" or "NVar". The two share all but their entry points.
func y3Format(name, dialect string) format {
	reader := func(p *printer) keyedReader { return keyedReader{printer: p, family: "Y3", entries: true} }
	return format{
		name: name, ident: "Y3" + dialect, family: "Y3",
		check: eachField(name, y3layout.Check),
		codec: func(p *printer, m *message, f format) {
			p.appendMethod(m, f, sprintf("w := genwire.Y3Writer{Dialect: y3wire.%s}\nout := m.WriteY3(&w, dst, %d)", dialect, y3layout.Root.ID()))
			reader(p).codec(m, f, ", y3wire."+dialect)
		},
		body: func(p *printer, m *message) {
			p.y3Write(m)
			reader(p).method(m, func() { reader(p).message(m, "Message") })
		},
		view: y3Viewer(dialect),
	}
}

func (p *printer) y3Write(m *message) {
	p.writeMethod(m, "Y3", ", id y3wire.Tag", func() {
		p.y3Node("y3wire.Node|id", func() {
			for _, f := range m.fields {
				p.ifPresent(f, func(x string) {
					p.ownScope(f.always && f.typ.Elem != nil, func() { p.y3Value(f, f.Number, f.typ, x) })
				})
			}
		})
	})
}

func (p *printer) y3Node(tag string, body func()) {
	p.line("dst = append(dst, byte(%s), 0)\nstart := len(dst)", tag)
	body()
	p.line("dst = y3wire.End(dst, start)")
}

// y3Value prints what appends x, a value of t that is f or is inside it.
func (p *printer) y3Value(f *field, id int32, t *schema.Type, x string) {
	list := sprintf("y3wire.Node|y3wire.Slice|%d", id)
	switch base := t.Base(); {
	case t.Message != nil:
		p.line("dst = %s.WriteY3(w, dst, %d)", x, id)
	case t.Kind == schema.List:
		p.y3Node(list, func() { p.each(t, x, func(x string) { p.y3Value(f, 0, t.Elem, x) }) })
	case t.Kind == schema.Map:
		p.y3Node(list, func() {
			p.eachEntry(f, func() {
				p.y3Node("y3wire.Node", func() {
					p.y3Value(f, 1, t.Key, "key")
					p.y3Value(f, 2, t.Elem, "value")
				})
			})
		})
	case base.Size() == 0:
		method, arg := p.blob(t, x)
		p.line("dst = w.%s(dst, %d, %s)", method, id, arg)
	case base == schema.Bool || isFloat(t):
		p.line("dst = y3wire.Append%s(dst, %d, %s)", camel(base.String()), id, p.as(base.String(), t, x))
	case base == schema.Uint32:
		p.line("dst = w.AppendUint32(dst, %d, %s)", id, p.as("uint32", t, x))
	default:
		p.line("dst = w.AppendInt64(dst, %d, %s)", id, p.as("int64", t, x))
	}
}

func y3Flags(t *schema.Type) string {
	switch {
	case t.Elem != nil:
		return "y3wire.Node|y3wire.Slice|"
	case t.Message != nil:
		return "y3wire.Node|"
	}
	return ""
}

func y3Viewer(dialect string) *viewer {
	return &viewer{
		open: func(*message) string { return "genwire.ViewY3(b, y3wire." + dialect + ")" },
		field: func(_ *printer, f *field, view, name string) string {
			item := sprintf("%s.Field(%s%d, %s)", view, y3Flags(f.typ), f.Number, name)
			switch {
			case f.typ.Kind == schema.Map || f.typ.Kind == schema.List && f.typ.Elem.Message != nil:
				return sprintf("%s.List(y3wire.Node, %s)", item, name)
			case f.typ.Kind == schema.List:
				return sprintf("%s.List(0, %s)", item, name)
			}
			return item
		},
		number: func(p *printer, t *schema.Type, item, name, fallback string) (call, result string) {
			if t.Kind == schema.Bool || isFloat(t) {
				return sprintf("%s.%s(%s, %s)", item, camel(t.Kind.String()), name, fallback), convert(p.goType(t), t.Kind.String(), "x")
			}
			return sprintf("genwire.Y3Int[%s](%s, %s, %d, %s)", p.goType(t), item, name, 8*t.Base().Size(), fallback), "x"
		},
	}
}
