package render

import (
	"strconv"

	"github.com/undo-engine/undo/turnlog"
)

// Recorded lays out the end of a turn: a snapshot, a run or an end.
func (v View) Recorded(r turnlog.RecordResult) Page {
	var p Page
	if r.Turn == nil {
		p.Addf("No turn of that session is open in %s.", Path(r.Root))
		return p
	}
	t := *r.Turn
	heading := Bold.Textf("Recorded turn %d", t.Number)
	if r.First && t.Counts.Total() == 0 {
		p.Add(heading, Plain.Textf(" in %s", Path(r.Root)))
	} else {
		p.Add(heading, Plain.Textf(" in %s: %s", Path(r.Root), countsInWords(t.Counts)))
	}
	v.coverage(&p, r)
	switch {
	case t.Counts.Total() > 0:
		v.suggest(&p, "To take it back", "revert "+strconv.Itoa(t.Number))
	case t.Kind == "snapshot":
		v.suggest(&p, "To come back here", "checkout "+strconv.Itoa(t.Number))
	}
	return p
}

// Began lays out the start of a turn.
func (v View) Began(r turnlog.RecordResult) Page {
	var p Page
	if r.Turn != nil {
		p.Add(Bold.Textf("Began turn %d", r.Turn.Number), Plain.Textf(" in %s", Path(r.Root)))
	}
	v.coverage(&p, r)
	if r.Note != nil {
		p.AddText(Plain, r.Note.Text)
	}
	return p
}

// coverage says all that is covered the first time. Afterwards it repeats only
// the gaps that the person did not choose.
func (v View) coverage(p *Page, r turnlog.RecordResult) {
	if r.Coverage == nil {
		return
	}
	if r.First {
		p.Addf("Covered: %s", covered(*r.Coverage))
		v.notCovered(p, r.Coverage.NotCovered, r.Coverage.NotCoveredTotal)
		v.howToCover(p, r.Coverage.NotCovered)
		return
	}
	var surprises []turnlog.Uncovered
	for _, u := range r.Coverage.NotCovered {
		if u.Reason != "ignored" && u.Reason != "forgotten" {
			surprises = append(surprises, u)
		}
	}
	v.notCovered(p, surprises, len(surprises))
}

// Watching lays out a resident process that is ready.
func (v View) Watching(r turnlog.WarmResult) Page {
	var p Page
	p.Add(Bold.Text("Ready"), Plain.Textf(" in %s: %s", Path(r.Root), covered(r.Coverage)))
	v.notCovered(&p, r.Coverage.NotCovered, r.Coverage.NotCoveredTotal)
	v.howToCover(&p, r.Coverage.NotCovered)
	return p
}

// Tagged lays out a new tag.
func (View) Tagged(r turnlog.TagResult) Page {
	return Page{{Plain.Textf("Tagged turn %d as %s in %s", r.Turn.Number, r.Name, Path(r.Root))}}
}

// Untagged lays out a deleted tag.
func (View) Untagged(r turnlog.TagResult) Page {
	return Page{{Plain.Textf("Removed the tag %s from turn %d in %s", r.Name, r.Turn.Number, Path(r.Root))}}
}
