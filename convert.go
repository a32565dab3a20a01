package skimwire

import (
	"github.com/skimwire/skimwire/internal/access"
	"github.com/skimwire/skimwire/internal/core"
	"github.com/skimwire/skimwire/schema"
	"github.com/skimwire/skimwire/wire"
)

// A Converter turns messages of one format into another, or rewrites them
// within one. It keeps scratch space, so it is for one goroutine at a time:
// [Converter.Clone] cheaply makes another.
type Converter struct {
	reader  core.Reader
	writer  core.Writer
	maxSize int
	env     access.Env
}

// ConvertOptions adjust a converter.
type ConvertOptions struct {
	// DropUnknown leaves out the fields that the schema does not name. Without
	// it they are kept where the format stays the same and can copy them, and
	// are otherwise an error that wraps [wire.ErrUnknownField].
	DropUnknown bool
	// DropUnsupported leaves out the fields that the target cannot carry.
	// Without it they are an error that wraps [wire.ErrUnsupported].
	DropUnsupported bool
	// Formats and Hex are as in [Options].
	Formats []Format
	Hex     func(*schema.Field) bool
	Limits  wire.Limits
}

// NewConverter is [ConvertOptions.NewConverter] with no options.
func NewConverter(from, to Format, m *schema.Message) (*Converter, error) {
	return ConvertOptions{}.NewConverter(from, to, m)
}

// NewConverter returns a converter of messages of type m. Between formats that
// describe themselves, m may be nil.
func (o ConvertOptions) NewConverter(from, to Format, m *schema.Message) (*Converter, error) {
	r := newResolver(from, m, o.Formats, o.Hex, o.Limits)
	r.Selector.Rules = core.Rules{Unknown: core.Refuse, Unique: true, Strict: true, DropNames: o.DropUnknown}
	if family := from.Traits().Family; o.DropUnknown {
		r.Selector.Unknown = core.Skip
	} else if family != "" && family == to.Traits().Family && !from.Traits().Text {
		r.Selector.Unknown = core.Copy
	}
	t := access.Dynamic
	if m != nil {
		t = &schema.Type{Kind: schema.MessageKind, Message: m}
	}
	c := &Converter{maxSize: r.Limits.MaxSize}
	var err error
	if c.reader, err = from.NewReader(r.Selector.Whole(m), r.Limits); err != nil {
		return nil, err
	}
	if c.writer, err = to.NewWriter(t, core.WriteOptions{DropUnsupported: o.DropUnsupported, RefuseUnknown: !o.DropUnknown, Limits: r.Limits}); err != nil {
		return nil, err
	}
	return c, nil
}

// Clone returns a converter that does the same, with scratch space of its own.
func (c *Converter) Clone() *Converter {
	return &Converter{reader: c.reader, writer: c.writer, maxSize: c.maxSize}
}

// Append converts msg, and appends the result to dst, which must not overlap
// it. After an error, it returns dst as it was.
func (c *Converter) Append(dst, msg []byte) ([]byte, error) {
	if len(msg) > c.maxSize {
		return dst, tooLarge(len(msg), c.maxSize)
	}
	c.env.Reset()
	c.env.Msg = msg
	v, err := c.reader.Read(&c.env.Tree, msg)
	if err != nil {
		return dst, err
	}
	out, err := c.writer.Append(dst, v, &c.env.Tree)
	if err != nil {
		return dst, err
	}
	return out, nil
}
