package gen

import (
	"go/token"
	"strings"
)

// A scope hands out names that differ from each other.
type scope map[string]bool

func newScope(taken ...string) scope {
	s := make(scope)
	for _, name := range taken {
		s[name] = true
	}
	return s
}

// take returns name, with as many underscores after it as make it new.
func (s scope) take(name string) string {
	for s[name] {
		name += "_"
	}
	s[name] = true
	return name
}

// methodNames are reserved in every struct, whatever the formats, so that
// adding a format never renames a field.
func methodNames() []string {
	names := []string{
		"KeepEmpty", "Reset", "Clone", "Equal", "IsZero", "CheckFields", "UnknownFields", "SchemaName",
		"MarshalJSON", "UnmarshalJSON", "SizeFixed", "ConsumeFixed", "VPPInfo",
	}
	for _, ident := range formatIdents {
		names = append(names, "Append"+ident, "Decode"+ident, "Decode"+ident+"With", "Borrow"+ident, "Read"+ident, "Write"+ident)
	}
	return names
}

var formatIdents = []string{"Protobuf", "Y3", "Y3PVar", "Y3NVar", "FlatBuffers", "Msgpack", "JSON", "Fixed"}

// vetNames are methods whose signatures go vet insists on.
var vetNames = []string{
	"Format", "GobDecode", "GobEncode", "MarshalJSON", "MarshalXML", "ReadByte", "ReadFrom", "ReadRune", "Scan", "Seek",
	"UnmarshalJSON", "UnmarshalXML", "UnreadByte", "UnreadRune", "WriteByte", "WriteTo",
}

// identRune maps what cannot be in a name to an underscore.
func identRune(r rune) rune {
	if isLower(r) || 'A' <= r && r <= 'Z' || isDigit(r) {
		return r
	}
	return '_'
}

func isLower(r rune) bool { return 'a' <= r && r <= 'z' }
func isDigit(r rune) bool { return '0' <= r && r <= '9' }

// camel returns the exported name that protoc-gen-go gives to a name, so that
// code which moves over keeps its spelling: point_code is PointCode, and
// Outer.Inner is Outer_Inner.
func camel(name string) string {
	var b strings.Builder
	runes := []rune(name)
	wordStart := true
	for i, r := range runes {
		beforeLower := i+1 < len(runes) && isLower(runes[i+1])
		switch dot := r == '.'; {
		case r == '_' && (i == 0 || runes[i-1] == '.'):
			b.WriteByte('X')
			wordStart = true
		case identRune(r) == '_':
			if !beforeLower || !dot && i == 0 {
				b.WriteByte('_')
			}
			wordStart = true
		case isLower(r) && wordStart:
			b.WriteRune(r - 'a' + 'A')
			wordStart = false
		default:
			b.WriteRune(r)
			wordStart = isDigit(r)
		}
	}
	if s := b.String(); token.IsExported(s) {
		return s
	}
	return "X" + b.String()
}

func lowerFirst(name string) string { return strings.ToLower(name[:1]) + name[1:] }

// packageName makes name fit to be a Go package's. It follows protoc-gen-go,
// whose package views may have to share.
func packageName(name string) string {
	name = strings.Map(identRune, name)
	if !token.IsIdentifier(name) || name[0] == '_' {
		name = "_" + name
	}
	return name
}
