package render

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/undo-engine/undo/turnlog"
)

// under indents the lines that belong to the turn above them.
const under = "      "

// Log lays out turns as a table, with the person's own edits between them.
func (v View) Log(r turnlog.LogResult) Page {
	var p Page
	if len(r.Turns) == 0 {
		p.Addf("No turns to list in %s.", Path(r.Root))
		p.addPassedEdits(r.LaterEdits)
		return p
	}
	rows := make([][]Line, 1, len(r.Turns)+1)
	rows[0] = Cells(Dim.Text("TURN"), Dim.Text("REF"), Dim.Text("AGE"), Span{}, Dim.Text("FILES"), Dim.Text("LABEL"))
	for _, t := range r.Turns {
		// A placeholder makes the table pad up to the label, which is cut to fit afterwards.
		row := Cells(Yellow.Text(strconv.Itoa(t.Number)), Plain.Text(t.Ref), Plain.Text(Age(t.Began)), Cyan.Text(Author(t)), Span{}, Plain.Text(" "))
		row[4] = Tally(t.Counts)
		rows = append(rows, row)
		if t.Agent != "" || t.Session != "" {
			rows[0][3][0] = Dim.Text("SESSION")
		}
	}
	var table Page
	table.AddTable(0, rows)
	labelColumn := table[0].Width() - len("LABEL")

	p = slices.Grow(p, len(table)+1)
	p.Addf("Turns in %s", Path(r.Root))
	p.Add(table[0]...)
	p.addPassedEdits(r.LaterEdits)
	for i, t := range r.Turns {
		line, marks, column := table[i+1], Marks(t), labelColumn
		line = line[:len(line)-1]
		if v.Width > 0 && column+marks.Width()+min(labelRoom, len(Title(t))) > v.Width {
			p.Add(line...)
			line, column = Line{Plain.Text(under)}, len(under)
		}
		p.Add(append(append(line, marks...), Plain.Text(v.label(t, column+marks.Width())))...)
		for _, file := range t.Files {
			p.Add(Plain.Text(under), Status(file), Plain.Text(" "), Name(file))
		}
		if len(t.Files) > 0 {
			p.addMore(under, t.Counts.Total()-len(t.Files))
		}
		p.AddTable(len(under), changeRows(t.Changes))
		p.addMore(under, t.MoreChanges)
		if t.Edits.Total() > 0 {
			p.Add(Dim.Textf(under+"your own edits: %s", countsInWords(t.Edits)))
		}
		p.addPassedEdits(t.EarlierEdits)
	}
	return p
}

func (p *Page) addPassedEdits(passed []turnlog.OwnEdits) {
	for _, edits := range passed {
		p.Add(Dim.Textf(under+"your own edits: %s (see undo show %d)", countsInWords(edits.Counts), edits.Before))
	}
}

// Author names a turn's agent and session briefly. Of a long ID it keeps the
// end, since many hosts start theirs with a constant or the time.
func Author(t turnlog.Turn) string {
	session := t.Session
	if chars := []rune(session); len(chars) > 16 {
		session = "…" + string(chars[len(chars)-6:])
	}
	return strings.TrimSpace(Summary(t.Agent, 10) + " " + Escape(session))
}

// Marks returns what sets a turn apart, each followed by a space.
func Marks(t turnlog.Turn) Line {
	var line Line
	mark := func(applies bool, style Style, text string) {
		if applies {
			line = append(line, style.Text("["+text+"]"), Plain.Text(" "))
		}
	}
	for _, tag := range t.Tags {
		mark(true, Green, "tag "+tag)
	}
	mark(t.Open, Yellow, "open")
	mark(t.Partial, Red, "cut short")
	mark(t.Undone, Dim, "undone")
	mark(t.RevertedBy != 0, Dim, "reverted by "+strconv.Itoa(t.RevertedBy))
	mark(t.Unsure > 0, Yellow, strconv.Itoa(t.Unsure)+" unsure")
	return line
}

// Show lays out one turn and all its changes.
func (v View) Show(r turnlog.ShowResult) Page {
	t := r.Turn
	var p Page
	p.Add(append(Marks(t), Bold.Textf("Turn %d", t.Number), Plain.Textf(" in %s", Path(r.Root)))...)
	var facts facts
	facts.add("Kind", t.Kind)
	facts.add("Began", t.Began.Local().Format(time.DateTime)+" ("+Age(t.Began)+")")
	facts.add("Agent", t.Agent)
	facts.add("Session", t.Session)
	facts.add("Key", t.Key)
	if len(t.Reverts) > 0 {
		facts.add("Took back", turnList(t.Reverts))
	}
	facts.add("Files", countsInWords(t.Counts))
	p.AddTable(0, facts)
	if t.Label != "" {
		p.Add()
		p.AddText(Plain, "    "+strings.ReplaceAll(strings.TrimSpace(t.Label), "\n", "\n    "))
	}

	if len(r.Changes) > 0 {
		p.Add()
		p.AddTable(2, changeRows(r.Changes))
	}
	if len(r.Edits) > 0 {
		p.Add()
		p.Addf("Your own edits before it, which are no part of it:")
		v.changes(&p, r.Edits)
	}
	return p
}

func changeRows(changes []turnlog.Change) (rows [][]Line) {
	for _, c := range changes {
		name := Line{Name(c.FileChange)}
		if call := strings.TrimSpace(c.Tool + " " + c.Call); call != "" {
			name = append(name, Dim.Text("  by "+call))
		}
		if c.Outside {
			name = append(name, Yellow.Text("  [outside]"))
		}
		if c.Unsure {
			name = append(name, Yellow.Text("  [unsure]"))
		}
		rows = append(rows, []Line{{Plain.Text(c.ID)}, {Status(c.FileChange)}, name})
	}
	return rows
}

// facts is a table of names and values.
type facts [][]Line

// add appends a fact, unless its value is empty.
func (f *facts) add(name, value string) {
	if value != "" {
		*f = append(*f, Cells(Dim.Text(name), Plain.Text(value)))
	}
}
