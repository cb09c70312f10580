package ignore

import "strings"

// matchClass matches c against the bracket expression that starts glob, and
// returns the expression's length, or 0 if it is malformed. With foldCase, c
// is in lower case; git then tries its upper case in ranges but not against
// single members.
func matchClass(glob string, c byte, foldCase bool) (matched bool, width int) {
	upper := c
	if foldCase && 'a' <= c && c <= 'z' {
		upper = c - 'a' + 'A'
	}
	inRange := func(low, high byte) bool { return low <= c && c <= high || low <= upper && upper <= high }

	first := 1
	negated := len(glob) > 1 && (glob[1] == '!' || glob[1] == '^')
	if negated {
		first++
	}
	var low byte // the member just read, if it may start a range
	closer := 0  // the next ']', remembered so that the scan stays linear
	for i := first; i < len(glob); i++ {
		if closer <= i {
			closer = i + 1 + strings.IndexByte(glob[i+1:], ']')
		}
		switch {
		case glob[i] == ']' && i > first:
			return matched != negated, i + 1
		case closer == i:
			return false, 0
		case glob[i] == '[' && glob[i+1] == ':' && closer > i+2 && glob[closer-1] == ':':
			ranges := namedClass(glob[i+2 : closer-1])
			if ranges == "" {
				return false, 0
			}
			for ; ranges != ""; ranges = ranges[2:] {
				matched = matched || inRange(ranges[0], ranges[1])
			}
			i, low = closer, 0
		case glob[i] == '-' && low != 0 && glob[i+1] != ']':
			if i++; glob[i] == '\\' {
				i++
			}
			matched, low = matched || inRange(low, glob[i]), 0
		default:
			if glob[i] == '\\' {
				i++
			}
			matched, low = matched || c == glob[i], glob[i]
		}
	}
	return false, 0
}

// namedClass returns a POSIX class as pairs of lowest and highest bytes, or ""
// if there is no such class.
func namedClass(name string) string {
	switch name {
	case "alnum":
		return "09AZaz"
	case "alpha":
		return "AZaz"
	case "blank":
		return "  \t\t"
	case "cntrl":
		return "\x00\x1f\x7f\x7f"
	case "digit":
		return "09"
	case "graph":
		return "!~"
	case "lower":
		return "az"
	case "print":
		return " ~"
	case "punct":
		return "!/:@[`{~"
	case "space": // git leaves out vertical tab and form feed
		return "  \t\n\r\r"
	case "upper":
		return "AZ"
	case "xdigit":
		return "09AFaf"
	}
	return ""
}
