package render

import (
	"fmt"

	"github.com/undo-engine/undo/turnlog"
)

// Status lays out the state of a workspace.
func (v View) Status(r turnlog.StatusResult) Page {
	describe := func(t turnlog.Turn) string {
		text := fmt.Sprintf("turn %d, %s", t.Number, Age(t.Began))
		if author := Author(t); author != "" {
			text += ", " + author
		}
		return text + ": " + v.label(t, len(text)+len("Workspace  : "))
	}
	var facts facts
	facts.add("Workspace", Path(r.Root))
	if r.StoreBytes > 0 {
		facts.add("Store", Path(r.Store)+" ("+size(r.StoreBytes)+")")
	}
	if r.Head != nil {
		facts.add("Head", describe(*r.Head))
	}
	for _, t := range r.Open {
		facts.add("Open", describe(t))
	}
	facts.add("Resident", describeResident(r.Resident))
	facts.add("Busy", r.Busy)
	scanned := r.Busy == "" && (r.Head != nil || r.Coverage.Files > 0)
	if scanned {
		facts.add("Covered", covered(r.Coverage))
	}

	var p Page
	p.AddTable(0, facts)
	v.uncoveredList(&p, r.Coverage)
	switch {
	case r.Busy != "":
	case r.Head == nil:
		p.Add()
		v.suggest(&p, "Nothing is recorded yet. To start", "snapshot")
	case len(r.Changes) == 0:
		p.Add()
		p.Addf("No changes since the latest turn.")
	default:
		p.Add()
		p.Add(Bold.Text("Not recorded yet:"))
		v.changes(&p, r.Changes)
		v.suggest(&p, "To keep them", "snapshot")
		v.suggest(&p, "To take them back", "checkout turn")
	}
	return p
}

func (v View) uncoveredList(p *Page, c turnlog.Coverage) {
	if c.NotCoveredTotal == 0 {
		return
	}
	p.Add()
	p.Add(Yellow.Text("Not covered"), Plain.Text(", so no restore brings these back:"))
	shown := v.shown(len(c.NotCovered))
	var rows [][]Line
	for _, u := range c.NotCovered[:shown] {
		rows = append(rows, Cells(Dim.Text(u.Reason), Plain.Text(Path(u.Path))))
	}
	p.AddTable(2, rows)
	p.addMore("  ", c.NotCoveredTotal-shown)
	v.howToCover(p, c.NotCovered)
}

func describeResident(r *turnlog.Resident) string {
	switch {
	case r == nil:
		return "not running"
	case r.Polling != "":
		return fmt.Sprintf("process %d, checking every file each time: %s", r.PID, r.Polling)
	}
	return fmt.Sprintf("process %d, started %s, watching %s", r.PID, Age(r.Since), Count(r.Watches, "folder"))
}
