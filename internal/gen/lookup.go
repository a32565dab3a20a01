package gen

import "github.com/skimwire/skimwire/schema"

// TypeName returns the name that [Generate] gives to m's struct.
func TypeName(m *schema.Message, o Options) (string, error) {
	md, err := newModel(m.File.Schema, o)
	if err != nil {
		return "", err
	}
	if md.messages[m] == nil {
		return "", schema.Errorf(m.Pos, "no code is generated for %s", m.FullName)
	}
	return md.messages[m].name, nil
}

// MethodSuffix returns what follows Append, Decode and Borrow in the names of
// a format's methods, or "" if there is no such format.
func MethodSuffix(format string) string {
	for _, f := range allFormats() {
		if f.name == format {
			return f.ident
		}
	}
	return ""
}
