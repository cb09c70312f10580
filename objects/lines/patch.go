package lines

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	contextLines = 3
	modeType     = 0o170000 // the bits of a mode that tell a file from a link
)

// A Side is a path's state before or after a change.
type Side struct {
	Content []byte // of a symbolic link, its target
	Mode    uint32 // git's: 0o100644, 0o100755 or 0o120000; 0 if the path is absent
	// Binary says that the content differs from the other side's and is not to
	// be shown. Content is then unused.
	Binary bool
}

// Patch returns one file's part of a patch in git's format, and the number of
// lines that it adds and removes. The patch is empty if the sides are the same.
// The path is relative and has forward slashes.
func Patch(path string, before, after Side) (patch string, insertions, deletions int) {
	if before.Mode != 0 && after.Mode != 0 && before.Mode&modeType != after.Mode&modeType {
		// The format cannot turn a file into a link: one goes and the other comes.
		removal, _, deletions := Patch(path, before, Side{})
		creation, insertions, _ := Patch(path, Side{}, after)
		return removal + creation, insertions, deletions
	}
	binary := before.Binary || after.Binary
	if !binary && before.Mode == after.Mode && bytes.Equal(before.Content, after.Content) {
		return "", 0, 0
	}

	var out strings.Builder
	oldName, newName := quote("a/"+path), quote("b/"+path)
	fmt.Fprintf(&out, "diff --git %s %s\n", oldName, newName)
	switch {
	case before.Mode == 0:
		fmt.Fprintf(&out, "new file mode %06o\n", after.Mode)
		oldName = "/dev/null"
	case after.Mode == 0:
		fmt.Fprintf(&out, "deleted file mode %06o\n", before.Mode)
		newName = "/dev/null"
	case before.Mode != after.Mode:
		fmt.Fprintf(&out, "old mode %06o\nnew mode %06o\n", before.Mode, after.Mode)
	}
	if binary {
		fmt.Fprintf(&out, "Binary files %s and %s differ\n", oldName, newName)
		return out.String(), 0, 0
	}

	a, b := split(before.Content), split(after.Content)
	hunks := diff(a, b)
	insertions, deletions = total(hunks)
	if len(hunks) > 0 {
		fmt.Fprintf(&out, "--- %s\n+++ %s\n", terminate(oldName), terminate(newName))
	}
	for len(hunks) > 0 {
		n := 1
		for n < len(hunks) && hunks[n].old.start-hunks[n-1].old.end <= 2*contextLines {
			n++
		}
		writeSection(&out, a, b, hunks[:n])
		hunks = hunks[n:]
	}
	return out.String(), insertions, deletions
}

// writeSection writes hunks that share their context under one @@ line.
func writeSection(out *strings.Builder, a, b text, hunks []hunk) {
	first, last := hunks[0], hunks[len(hunks)-1]
	above, below := min(contextLines, first.old.start), min(contextLines, a.len()-last.old.end)
	fmt.Fprintf(out, "@@ -%s +%s @@\n",
		position(span{first.old.start - above, last.old.end + below}),
		position(span{first.new.start - above, last.new.end + below}))
	next := first.old.start - above
	for _, h := range hunks {
		writeLines(out, ' ', a.slice(span{next, h.old.start}))
		writeLines(out, '-', a.slice(h.old))
		writeLines(out, '+', b.slice(h.new))
		next = h.old.end
	}
	writeLines(out, ' ', a.slice(span{next, next + below}))
}

func position(s span) string {
	switch s.len() {
	case 0:
		return fmt.Sprintf("%d,0", s.start)
	case 1:
		return strconv.Itoa(s.start + 1)
	}
	return fmt.Sprintf("%d,%d", s.start+1, s.len())
}

func writeLines(out *strings.Builder, sign byte, content []byte) {
	for line := range bytes.Lines(content) {
		out.WriteByte(sign)
		out.Write(line)
		if line[len(line)-1] != '\n' {
			out.WriteString("\n\\ No newline at end of file\n")
		}
	}
}

// terminate marks the end of a name that has spaces, for patch(1).
func terminate(name string) string {
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}

// quote writes a name as a C string if it needs escapes. Printable characters
// beyond ASCII stay readable, as under git's core.quotePath=false.
func quote(name string) string {
	const special, letters = "\a\b\t\n\v\f\r\"\\", `abtnvfr"\`
	var out strings.Builder
	for rest := name; rest != ""; {
		r, size := utf8.DecodeRuneInString(rest)
		switch i := strings.IndexByte(special, rest[0]); {
		case i >= 0:
			out.WriteByte('\\')
			out.WriteByte(letters[i])
		case r == utf8.RuneError || !unicode.IsPrint(r):
			for _, c := range []byte(rest[:size]) {
				fmt.Fprintf(&out, `\%03o`, c)
			}
		default:
			out.WriteRune(r)
		}
		rest = rest[size:]
	}
	if out.Len() == len(name) {
		return name
	}
	return `"` + out.String() + `"`
}
