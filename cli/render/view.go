package render

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/undo-engine/undo/turnlog"
)

// View is the reader's situation, which decides how results are laid out.
type View struct {
	// Undo starts every suggested command: "undo", or "undo -C DIR". It is
	// empty where the reader cannot type one.
	Undo string
	// Dir is the directory that paths in suggested commands are relative to.
	Dir string
	// Settings is the settings file.
	Settings string
	// Width is the terminal's, or zero for a pipe.
	Width int
	// Verbose lists every file instead of summing up a long list.
	Verbose bool
}

const (
	// listLimit keeps a list of files, and the advice after it, on one screen.
	listLimit = 12
	// briefLimit is how many names a remark gives.
	briefLimit = 4
	// pipeWidth bounds a line where no terminal does.
	pipeWidth = 200
	// labelRoom is the fewest columns in which a prompt can be recognised.
	labelRoom = 16
)

// Title is a turn's label, or its kind if it has none.
func Title(t turnlog.Turn) string { return cmp.Or(strings.TrimSpace(t.Label), "["+t.Kind+"]") }

// label returns a turn's title, cut to fit beside taken columns.
func (v View) label(t turnlog.Turn, taken int) string {
	return Summary(Title(t), max(cmp.Or(v.Width, pipeWidth)-taken, labelRoom))
}

// Suggestion lays out a command that the reader may want next.
func (v View) Suggestion(purpose, command string) Page {
	return Page{{Plain.Text(purpose + ": "), Cyan.Text(v.Undo + " " + command)}}
}

func (v View) suggest(p *Page, purpose, command string) {
	*p = append(*p, v.Suggestion(purpose, command)...)
}

// Tally returns counts as "+1 ~2 -3": added, modified and deleted.
func Tally(c turnlog.Counts) Line {
	var line Line
	add := func(style Style, sign string, n int) {
		if n == 0 {
			return
		}
		if len(line) > 0 {
			sign = " " + sign
		}
		line = append(line, style.Text(sign+number(n)))
	}
	add(Green, "+", c.Added)
	add(Yellow, "~", c.Modified)
	add(Red, "-", c.Deleted)
	return line
}

// amount is a number of things that a word describes.
type amount struct {
	n    int
	word string
}

// amounts returns "2 added, 1 deleted", leaving out what is zero.
func amounts(all ...amount) string {
	var parts []string
	for _, a := range all {
		if a.n > 0 {
			parts = append(parts, number(a.n)+" "+a.word)
		}
	}
	return strings.Join(parts, ", ")
}

func countsInWords(c turnlog.Counts) string {
	return cmp.Or(amounts(amount{c.Added, "added"}, amount{c.Modified, "modified"}, amount{c.Deleted, "deleted"}), "no changes")
}

// Status returns the word for a change, in its colour.
func Status(change turnlog.FileChange) Span {
	switch change.Status {
	case "added":
		return Green.Text(change.Status)
	case "deleted":
		return Red.Text(change.Status)
	}
	return Yellow.Text(change.Status)
}

// Name returns the path of a change, marked if it is not a file.
func Name(change turnlog.FileChange) Span {
	switch change.Type {
	case "directory":
		return Plain.Text(Path(change.Path + "/"))
	case "symlink":
		return Plain.Text(Path(change.Path) + " (symlink)")
	}
	return Plain.Text(Path(change.Path))
}

// changes appends a list of changes, summing up the end of a long one.
func (v View) changes(p *Page, changes []turnlog.FileChange) {
	shown := v.shown(len(changes))
	var rows [][]Line
	for _, change := range changes[:shown] {
		rows = append(rows, Cells(Status(change), Name(change)))
	}
	p.AddTable(2, rows)
	var rest []string
	for _, change := range changes[shown:] {
		rest = append(rest, change.Path)
	}
	v.addRest(p, rest)
}

// shown is how many of n files a list names.
func (v View) shown(n int) int {
	if v.Verbose || n <= listLimit {
		return n
	}
	return listLimit - 2
}

// addRest appends the line that stands for the paths left off a list.
func (v View) addRest(p *Page, paths []string) {
	if len(paths) == 0 {
		return
	}
	inFolder := map[string]int{}
	for _, path := range paths {
		if folder, _, nested := strings.Cut(path, "/"); nested {
			inFolder[folder+"/"]++
		}
	}
	folders := slices.SortedFunc(maps.Keys(inFolder), func(a, b string) int {
		return cmp.Or(inFolder[b]-inFolder[a], cmp.Compare(a, b))
	})
	var largest []amount
	for _, folder := range folders[:min(len(folders), 3)] {
		largest = append(largest, amount{inFolder[folder], "in " + Path(folder)})
	}
	text := "  and " + number(len(paths)) + " more"
	if len(largest) == 1 && largest[0].n == len(paths) {
		text += " " + largest[0].word
	} else if len(largest) > 0 {
		text += ": " + amounts(largest...)
	}
	if v.Undo != "" {
		text += " (--verbose lists all)"
	}
	p.Add(Dim.Text(text))
}

// brief returns the first names of total as "a, b, c and 5 more".
func (v View) brief(names []string, total int) string {
	if !v.Verbose {
		names = names[:min(len(names), briefLimit)]
	}
	text := strings.Join(names, ", ")
	if total > len(names) {
		text += " and " + number(total-len(names)) + " more"
	}
	return text
}

// notCovered appends one line that names what no restore brings back.
func (v View) notCovered(p *Page, paths []turnlog.Uncovered, total int) {
	if total == 0 {
		return
	}
	names := make([]string, len(paths))
	for i, u := range paths {
		names[i] = Path(u.Path) + " (" + u.Reason + ")"
	}
	p.Add(Yellow.Text("Not covered: "), Plain.Text(v.brief(names, total)))
}

// howToCover names the setting that keeps large files out, if it does.
func (v View) howToCover(p *Page, paths []turnlog.Uncovered) {
	if slices.ContainsFunc(paths, tooBig) {
		p.Addf("To cover larger files, raise max_file_size in %s", Path(v.Settings))
	}
}

func tooBig(u turnlog.Uncovered) bool { return u.Reason == "too big" }

// eachPath applies [Path] to a list.
func eachPath(paths []string) []string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = Path(path)
	}
	return names
}

func covered(c turnlog.Coverage) string {
	if c.NamedOnly {
		return "only the paths that tools name"
	}
	return Count(c.Files, "file") + ", " + size(c.Bytes)
}
