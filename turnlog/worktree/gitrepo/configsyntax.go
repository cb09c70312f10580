package gitrepo

import (
	"iter"
	"strings"
)

// A setting is one assignment in a config file.
type setting struct {
	section string // lower case, then "." and the subsection as written, if any
	key     string // lower case
	value   string // "true" for a key that stands alone
}

const configSpace = " \t\r"

// settings yields the assignments of a config file in order. Where git would
// give up, it skips the line: a mangled config file is a time when people need
// their snapshots.
func settings(text string) iter.Seq[setting] {
	return func(yield func(setting) bool) {
		rest := strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n")
		var s setting
		for rest != "" {
			rest = strings.TrimLeft(rest, configSpace+"\n")
			if header, ok := strings.CutPrefix(rest, "["); ok {
				s.section, rest = cutSection(header)
				continue
			}
			s.key, rest = cutName(rest)
			switch {
			case s.key != "" && (rest == "" || rest[0] == '\n'):
				s.value = "true"
			case s.key != "" && rest[0] == '=':
				s.value, rest = cutValue(rest[1:])
			default: // a comment, or nonsense
				_, rest, _ = strings.Cut(rest, "\n")
				continue
			}
			if !yield(s) {
				return
			}
		}
	}
}

// cutName cuts a section or key name, and the space after it.
func cutName(text string) (name, rest string) {
	rest = strings.TrimLeftFunc(text, func(r rune) bool {
		return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' || r == '.'
	})
	return strings.ToLower(text[:len(text)-len(rest)]), strings.TrimLeft(rest, configSpace)
}

// cutSection cuts `name]` or `name "subsection"]`. The section is "" if the
// header is malformed.
func cutSection(text string) (section, rest string) {
	section, rest = cutName(text)
	if strings.HasPrefix(rest, `"`) {
		var subsection []byte
		i := 1
		for ; i < len(rest) && rest[i] != '"' && rest[i] != '\n'; i++ {
			if rest[i] == '\\' && i+1 < len(rest) {
				i++
			}
			subsection = append(subsection, rest[i])
		}
		section, rest = section+"."+string(subsection), strings.TrimPrefix(rest[i:], `"`)
	}
	rest, closed := strings.CutPrefix(rest, "]")
	if !closed {
		return "", rest
	}
	return section, rest
}

// cutValue cuts a value, undoing its quotes, escapes and line continuations.
func cutValue(text string) (value, rest string) {
	var out []byte
	kept := 0 // the length of out without its unquoted trailing space
	quoted := false
	i := 0
	for ; i < len(text) && text[i] != '\n'; i++ {
		switch c := text[i]; {
		case !quoted && (c == '#' || c == ';'):
			return string(out[:kept]), text[i:]
		case !quoted && strings.IndexByte(configSpace, c) >= 0:
			if len(out) > 0 {
				out = append(out, c)
			}
			continue
		case c == '"':
			quoted = !quoted
		case c == '\\' && i+1 < len(text):
			i++
			if escape := strings.IndexByte("ntb", text[i]); escape >= 0 {
				out = append(out, "\n\t\b"[escape])
			} else if text[i] != '\n' {
				out = append(out, text[i])
			}
		default:
			out = append(out, c)
		}
		kept = len(out)
	}
	return string(out[:kept]), text[i:]
}
