package ignore

import "strings"

// A pattern is one line of an ignore file, split so that a path's directory
// and name need never be joined.
type pattern struct {
	name     string   // glob for the last segment
	dir      []string // globs for the segments before it
	anchored bool     // whether dir counts; if not, any directory matches
	dirsOnly bool
	foldCase bool
	verdict  Verdict
}

// An entry is the subject of one Match.
type entry struct {
	dir   string // relative to the ignore file in hand
	name  string
	isDir bool
	keys
}

func (p *pattern) matches(e *entry) bool {
	return (e.isDir || !p.dirsOnly) &&
		matchSegment(p.name, e.name, p.foldCase) &&
		(!p.anchored || matchSegments(p.dir, e.dir, p.foldCase))
}

// parse returns the patterns of an ignore file in order. Git has no syntax
// errors here: a malformed pattern just matches nothing, so it is left out.
func parse(text string, foldCase bool) []pattern {
	var patterns []pattern
	for line := range strings.SplitSeq(strings.TrimPrefix(text, "\uFEFF"), "\n") {
		line = strings.TrimSuffix(line, "\r")
		line, _, _ = strings.Cut(line, "\x00") // git reads a line as a C string
		line = trimTrailingSpaces(line)
		if line == "" || line[0] == '#' {
			continue
		}

		p := pattern{verdict: Ignored, foldCase: foldCase}
		if line[0] == '!' {
			line, p.verdict = line[1:], Included
		}
		line, p.dirsOnly = strings.CutSuffix(line, "/")
		p.anchored = strings.Contains(line, "/")
		if globs, ok := splitGlob(strings.TrimPrefix(line, "/")); ok {
			p.dir, p.name = globs[:len(globs)-1], globs[len(globs)-1]
			patterns = append(patterns, p)
		}
	}
	return patterns
}

// trimTrailingSpaces drops the spaces that end line, except an escaped one.
func trimTrailingSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	if backslashes%2 == 1 && len(trimmed) < len(line) {
		return line[:len(trimmed)+1]
	}
	return trimmed
}
