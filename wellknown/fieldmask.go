package wellknown

import "fmt"

// AppendMaskPath appends the text of one of a FieldMask's paths: "user.displayName"
// for "user.display_name". A mask's text is those of its paths, joined by
// commas. A path that would not read back is an error.
func AppendMaskPath(dst, path []byte) ([]byte, error) {
	out, ok := dst, isPath(path)
	for i := 0; ok && i < len(path); i++ {
		c := path[i]
		if ok = !isUpper(c); c == '_' {
			if i++; i == len(path) || !isLower(path[i]) {
				ok = false
				break
			}
			c = path[i] - 'a' + 'A'
		}
		out = append(out, c)
	}
	if !ok {
		return dst, fmt.Errorf("FieldMask path %.40q is not in lower_snake_case, so JSON cannot carry it", path)
	}
	return out, nil
}

// AppendParsedMaskPath undoes [AppendMaskPath].
func AppendParsedMaskPath(dst, text []byte) ([]byte, error) {
	out, ok := dst, isPath(text)
	for _, c := range text {
		if ok = ok && c != '_'; isUpper(c) {
			out, c = append(out, '_'), c-'A'+'a'
		}
		out = append(out, c)
	}
	if !ok {
		return dst, fmt.Errorf("FieldMask path %.40q is not in lowerCamelCase", text)
	}
	return out, nil
}

// isPath reports whether b is identifiers joined by dots.
func isPath(b []byte) bool {
	inName := false
	for _, c := range b {
		if !isLower(c) && !isUpper(c) && c != '_' && !(inName && (c == '.' || isDigit(c))) {
			return false
		}
		inName = c != '.'
	}
	return inName
}

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
