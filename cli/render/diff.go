package render

import (
	"strings"

	"github.com/undo-engine/undo/turnlog"
)

// Diff lays out patches for reading. They no longer apply: use the result's
// own bytes for that.
func (View) Diff(r turnlog.DiffResult) Page {
	if len(r.Files) == 0 {
		return Page{{Plain.Textf("No differences in %s.", Path(r.Root))}}
	}
	var p Page
	for _, file := range r.Files {
		p.Add(Status(file.FileChange), Plain.Text(" "), Bold.Text(Name(file.FileChange).text))
		p = append(p, Hunks(file)...)
	}
	return p
}

// Hunks lays out one file's patch, less the headers that repeat its name.
func Hunks(file turnlog.FileDiff) Page {
	var p Page
	inHunks := false
	for line := range strings.Lines(file.Patch) {
		style := Plain
		switch {
		case strings.HasPrefix(line, "@@"):
			style, inHunks = Cyan, true
		case strings.HasPrefix(line, "old mode"), strings.HasPrefix(line, "new mode"):
			style = Dim
		case !inHunks:
			continue
		case line[0] == '+':
			style = Green
		case line[0] == '-':
			style = Red
		}
		shown := Line{style.source(trimEnding(line))}
		// Without this, a change of line endings would look like no change.
		if style != Plain && strings.HasSuffix(line, "\r\n") {
			shown = append(shown, Dim.Text("\r"))
		}
		p.Add(shown...)
	}
	if file.Binary {
		p.Add(Dim.Text("binary, or too large to compare"))
	}
	return p
}

// DiffStat lays out how many lines differ in each file.
func (v View) DiffStat(r turnlog.DiffResult) Page {
	if len(r.Files) == 0 {
		return v.Diff(r)
	}
	var rows [][]Line
	var total turnlog.LineCounts
	for _, file := range r.Files {
		rows = append(rows, []Line{{Status(file.FileChange)}, LineTally(file.LineCounts), {Name(file.FileChange)}})
		total.Insertions += file.Insertions
		total.Deletions += file.Deletions
	}
	var p Page
	p.AddTable(2, rows)
	p.Addf("%s in %s: %s added, %s removed",
		Count(len(r.Files), "file"), Path(r.Root), Count(total.Insertions, "line"), number(total.Deletions))
	return p
}

// LineTally returns line counts as "+3 -1".
func LineTally(c turnlog.LineCounts) Line {
	if c.Binary {
		return Line{Dim.Text("binary")}
	}
	return Tally(turnlog.Counts{Added: c.Insertions, Deleted: c.Deletions})
}
