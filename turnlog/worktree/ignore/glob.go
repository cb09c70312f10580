package ignore

import "strings"

// anyDepth is the segment glob that stands for zero or more whole segments.
const anyDepth = "**"

// MatchPath reports whether a whole slash-separated path matches glob, in the
// dialect of an ignore pattern. Git's conditional includes use it too.
func MatchPath(glob, path string, foldCase bool) bool {
	globs, ok := splitGlob(glob)
	return ok && matchSegments(globs, path, foldCase)
}

// splitGlob cuts glob into one glob per path segment, the last of which is never
// anyDepth. It fails on a dangling backslash or a malformed class, which the
// matchers below can therefore disregard.
func splitGlob(glob string) (globs []string, ok bool) {
	add := func(segment string, mayMatchNothing bool) {
		switch {
		case len(segment) < 2 || strings.Trim(segment, "*") != "":
			globs = append(globs, segment)
		case mayMatchNothing:
			globs = append(globs, anyDepth)
		default:
			globs = append(globs, anyDepth, "*")
		}
	}
	start := 0
	for i := 0; i < len(glob); i++ {
		switch glob[i] {
		case '/':
			add(glob[start:i], true)
			start = i + 1
		case '\\':
			if i++; i == len(glob) {
				return nil, false
			}
			if glob[i] == '/' {
				add(glob[start:i-1], false)
				start = i + 1
			}
		case '[':
			_, width := matchClass(glob[i:], 0, false)
			if width == 0 {
				return nil, false
			}
			i += width - 1
		}
	}
	add(glob[start:], false)
	return globs, true
}

// matchSegments matches path, in which "" has no segments, glob by glob. Like
// matchSegment it only ever goes back to the latest wildcard: whatever an
// earlier one could swallow, that one can too.
func matchSegments(globs []string, path string, foldCase bool) bool {
	end := len(path) + 1 // each segment is counted with a slash after it
	if path == "" {
		end = 0
	}
	g, retryGlob, retryAt := 0, -1, 0
	for at := 0; at < end; {
		segment, _, _ := strings.Cut(path[at:], "/")
		switch {
		case g < len(globs) && globs[g] == anyDepth:
			g++
			retryGlob, retryAt = g, at
		case g < len(globs) && matchSegment(globs[g], segment, foldCase):
			g++
			at += len(segment) + 1
		case retryGlob < 0:
			return false
		default:
			swallowed, _, _ := strings.Cut(path[retryAt:], "/")
			retryAt += len(swallowed) + 1
			g, at = retryGlob, retryAt
		}
	}
	for g < len(globs) && globs[g] == anyDepth {
		g++
	}
	return g == len(globs)
}

// matchSegment matches one name in at most len(glob) × len(name) steps.
func matchSegment(glob, name string, foldCase bool) bool {
	g, retryGlob, retryAt := 0, -1, 0
	for at := 0; at < len(name); {
		c := name[at]
		if foldCase {
			c = lower(c)
		}
		matched, width := false, 1
		if g < len(glob) {
			switch want := glob[g]; want {
			case '*':
				if g++; g == len(glob) {
					return true
				}
				retryGlob, retryAt = g, at
				continue
			case '?':
				matched = true
			case '[':
				matched, width = matchClass(glob[g:], c, foldCase)
			case '\\': // git does not fold an escaped letter
				matched, width = c == glob[g+1], 2
			default:
				matched = c == want || foldCase && c == lower(want)
			}
		}
		switch {
		case matched:
			g, at = g+width, at+1
		case retryGlob < 0:
			return false
		default:
			retryAt++
			g, at = retryGlob, retryAt
		}
	}
	return strings.TrimLeft(glob[g:], "*") == ""
}

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}
