package render

import (
	"github.com/undo-engine/undo/turnlog"
	"github.com/undo-engine/undo/turnlog/workspace"
)

// GC lays out a garbage collection.
func (v View) GC(r turnlog.GCResult) Page {
	var p Page
	switch {
	case r.Removed == 0:
		p.Addf("No turn is old enough to remove in %s, which has %s", Path(r.Root), Count(r.Kept, "turn"))
	case r.DryRun:
		p.Addf("Would remove %s and keep %s in %s", Count(r.Removed, "turn"), number(r.Kept), Path(r.Root))
	default:
		p.Addf("Removed %s and kept %s in %s", Count(r.Removed, "turn"), number(r.Kept), Path(r.Root))
	}
	switch before, after := size(r.BytesBefore), size(r.BytesAfter); {
	case r.BytesAfter >= r.BytesBefore || after == before:
		// A tiny store even grows, by the blocks that its fresh copy starts with.
		p.Addf("There is next to no space to free: the store takes %s.", after)
	case r.DryRun:
		p.Addf("The store would go from %s to about %s.", before, after)
	default:
		p.Addf("The store went from %s to %s.", before, after)
	}
	if r.Removed == 0 && r.Kept > 1 {
		v.suggest(&p, "To keep fewer", "gc --max N")
	}
	if r.DryRun {
		p.Add(Dim.Text("Nothing was changed."))
	}
	return p
}

// Forgot lays out the paths that were removed from history.
func (View) Forgot(r turnlog.ForgetResult) Page {
	var p Page
	p.Addf("Removed from %s in %s:", Count(r.Turns, "turn"), Path(r.Root))
	for _, path := range r.Paths {
		p.Addf("  %s", Path(path))
	}
	p.Addf("The files themselves are untouched, and are not covered from now on.")
	return p
}

// Lifted lays out the forgotten paths that are covered again.
func (View) Lifted(r turnlog.ForgetResult) Page {
	var p Page
	p.Addf("No longer forgotten in %s:", Path(r.Root))
	for _, path := range r.Paths {
		p.Addf("  %s", Path(path))
	}
	return p
}

// Fsck lays out a check of the store, with every fault.
func (v View) Fsck(r turnlog.FsckResult) Page {
	var p Page
	p.Addf("Checked %s and %s of %s", Count(r.Turns, "turn"), Count(r.Blobs, "object"), Path(r.Root))
	for _, d := range r.Damage {
		state := Red.Text("damaged")
		if d.Healed {
			state = Green.Text("healed ")
		}
		text := d.Problem
		if d.Path != "" {
			text = Path(d.Path) + ": " + text
		}
		if len(d.Turns) > 0 {
			text += " (" + turnList(d.Turns) + ")"
		}
		p.Add(Plain.Text("  "), state, Plain.Text("  "+text))
	}
	switch {
	case len(r.Damage) == 0:
		p.Addf("The store is whole.")
	case r.Repaired:
		p.Addf("The store is repaired, and records again.")
	default:
		v.suggest(&p, "To heal what can be healed", "fsck --repair")
	}
	if r.SetAside != "" {
		p.Addf("The damaged store files are in %s", Path(r.SetAside))
	}
	return p
}

// Workspaces is every workspace that has a store.
type Workspaces struct {
	Workspaces []workspace.Listing `json:"workspaces"`
}

// Workspaces lays out the workspaces with the sizes of their stores.
func (View) Workspaces(r Workspaces) Page {
	var p Page
	if len(r.Workspaces) == 0 {
		p.Addf("No workspace has a history yet.")
		return p
	}
	rows := [][]Line{Cells(Dim.Text("SIZE"), Dim.Text("USED"), Dim.Text("WORKSPACE"))}
	missing := false
	for _, w := range r.Workspaces {
		row := Cells(Plain.Text(size(w.Bytes)), Plain.Text(Age(w.LastUsed)), Plain.Text(Path(w.Root)))
		if w.Root == "" {
			row[2] = Line{Plain.Text("unknown, stored in " + Path(w.Store))}
		} else if w.Missing {
			row[2], missing = append(row[2], Yellow.Text(" [missing]")), true
		}
		rows = append(rows, row)
	}
	p.AddTable(0, rows)
	if missing {
		plain := View{Undo: "undo"}
		plain.suggest(&p, "To bring back a deleted folder", "-C DIR checkout turn")
		plain.suggest(&p, "To follow a moved folder", "workspaces attach OLD NEW")
		plain.suggest(&p, "To drop a history", "workspaces remove DIR")
	}
	return p
}
