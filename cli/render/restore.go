package render

import (
	"slices"
	"strconv"
	"strings"

	"github.com/undo-engine/undo/refs"
	"github.com/undo-engine/undo/turnlog"
)

// Restore is a checkout, revert or redo, as it was asked for and as it went.
// Make one with [CheckedOut], [Reverted] or [Redone].
type Restore struct {
	turnlog.RestoreResult
	way way
	// ref, session and paths are those of the request.
	ref     refs.Ref
	session string
	paths   []string
}

type way int

const (
	byRevert way = iota
	byCheckout
	byRedo
)

// CheckedOut pairs a checkout's result with its request.
func CheckedOut(request turnlog.CheckoutRequest, result turnlog.RestoreResult) Restore {
	ref, _ := refs.Parse(request.Ref) // the engine has judged it
	return Restore{result, byCheckout, ref, request.Session, request.Paths}
}

// Reverted pairs a revert's result with its request.
func Reverted(request turnlog.RevertRequest, result turnlog.RestoreResult) Restore {
	ref, _ := refs.Parse(request.Ref) // the engine has judged it
	return Restore{result, byRevert, ref, request.Session, request.Paths}
}

// Redone is the result of a redo.
func Redone(result turnlog.RestoreResult) Restore { return Restore{RestoreResult: result, way: byRedo} }

// Whole reports whether the restore is a checkout of the whole workspace.
func (r Restore) Whole() bool { return r.way == byCheckout && len(r.paths) == 0 }

// Writes is the number of paths that the restore changed, or would change.
func (r Restore) Writes() int {
	n := 0
	for _, file := range r.Files {
		if file.Action.Wrote() {
			n++
		}
	}
	return n
}

// Needing returns the paths that the named option would include.
func (r Restore) Needing(option string) []string {
	return r.pathsWhere(func(f turnlog.RestoredFile) bool { return f.Needs == option })
}

func (r Restore) pathsWhere(keep func(turnlog.RestoredFile) bool) []string {
	var paths []string
	for _, file := range r.Files {
		if keep(file) {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// Restore lays out what a restore did, or would do, and the ways on from there.
func (v View) Restore(r Restore) Page {
	p := v.Plan(r)
	v.advise(&p, r)
	switch {
	case r.DryRun:
		p.Add(Dim.Text("Nothing was changed."))
	case r.way == byRedo:
		// Another redo would go further back, not return here.
		if r.Writes() > 0 && r.Turn != nil {
			v.suggest(&p, "To take this back", "revert "+strconv.Itoa(r.Turn.Number))
		}
	case r.Writes() > 0 || r.Whole() && r.Turn != nil:
		v.suggest(&p, "To take this back", "redo")
	}
	return p
}

// Plan lays out a restore without advice, for when a question follows.
func (v View) Plan(r Restore) Page {
	var p Page
	p.Add(Bold.Text(r.heading()), Plain.Textf(" in %s", Path(r.Root)))
	if len(r.Targets) == 1 && r.way != byCheckout {
		t := r.Targets[0]
		about := " (" + strings.TrimPrefix(Author(t)+", "+Age(t.Began), ", ") + ")"
		lead := "Turn " + strconv.Itoa(t.Number) + ": "
		p.Add(Plain.Text(lead+v.label(t, len(lead+about))), Dim.Text(about))
	}
	v.restoredFiles(&p, r)
	p.Add(r.summary()...)
	for _, work := range r.TookBack {
		whose := "your own edits"
		if work.Session != "" {
			whose = "the work of session " + work.Session
		}
		p.Add(Yellow.Textf("This includes %s: ", whose), Plain.Text(v.brief(eachPath(work.Paths), len(work.Paths))))
	}
	v.notCovered(&p, r.NotCovered, r.NotCoveredTotal)
	return p
}

func (r Restore) heading() string {
	switch {
	case r.Whole():
		return r.tense("Went", "Would go") + " back to " + stateInWords(r.ref)
	case r.way == byCheckout:
		return r.tense("Put", "Would put") + " paths back to " + stateInWords(r.ref)
	case len(r.Targets) == 0:
		return "Nothing to take back"
	}
	numbers := make([]int, len(r.Targets))
	for i, t := range r.Targets {
		numbers[i] = t.Number
	}
	slices.Sort(numbers)
	subject := turnList(numbers)
	if r.ref.Change > 0 {
		subject = "change " + r.ref.String()
	}
	switch {
	case len(r.Files) == 0:
		return "Nothing to take back from " + subject
	case r.Incomplete && r.Writes() == 0:
		return r.tense("Could not", "Cannot") + " take back " + subject
	case r.Incomplete || len(r.paths) > 0:
		subject = "part of " + subject
	}
	return r.tense("Took", "Would take") + " back " + subject
}

// stateInWords spells out the commonest refs, whose meaning as a state is easy
// to get wrong by one.
func stateInWords(ref refs.Ref) string {
	switch {
	case ref.FromHead() && ref.Back == 0:
		return "the latest recorded state"
	case ref.FromHead() && ref.Back == 1:
		return "before the latest turn"
	case ref.FromHead():
		return "before the last " + Count(ref.Back, "turn")
	case ref.Number > 0 && ref.Back == 0:
		return "the end of turn " + strconv.Itoa(ref.Number)
	case ref.Number > 0 && ref.Back == 1:
		return "before turn " + strconv.Itoa(ref.Number)
	}
	return ref.String()
}

func (r Restore) tense(done, planned string) string {
	if r.DryRun {
		return planned
	}
	return done
}

// restoredFiles lists what was written, which may be cut short, and then all
// that was left alone, where the eye lands. Only skips are ever left off that.
func (v View) restoredFiles(p *Page, r Restore) {
	var written, skipped, troubled []turnlog.RestoredFile
	for _, file := range r.Files {
		switch {
		case file.Action.Wrote():
			written = append(written, file)
		case file.Action == turnlog.Skipped:
			skipped = append(skipped, file)
		default:
			troubled = append(troubled, file)
		}
	}
	list := func(files []turnlog.RestoredFile, shown int) {
		for _, file := range files[:shown] {
			p.Add(r.fileLine(file)...)
		}
		var rest []string
		for _, file := range files[shown:] {
			rest = append(rest, file.Path)
		}
		v.addRest(p, rest)
	}
	list(written, v.shown(len(written)))
	list(skipped, v.shown(len(skipped)))
	list(troubled, len(troubled))
}

func (r Restore) fileLine(file turnlog.RestoredFile) Line {
	style, word := Red, string(file.Action)
	switch file.Action {
	case turnlog.Restored:
		style, word = Green, r.tense(word, "restore")
	case turnlog.Merged:
		style, word = Green, r.tense(word, "merge")
	case turnlog.Deleted:
		style, word = Yellow, r.tense(word, "delete")
	case turnlog.Skipped:
		style, word = Yellow, r.tense(word, "skip")
	}
	line := Line{Plain.Text("  "), style.Textf("%-8s", word), Plain.Text("  " + RestoredPath(file))}
	if file.Reason != "" {
		line = append(line, Plain.Text(": "+file.Reason))
	}
	if tally := LineTally(file.LineCounts); len(tally) > 0 {
		line = append(append(line, Plain.Text("  ")), tally...)
	}
	return line
}

// RestoredPath returns the path of a restore's file, with a slash if it is a directory.
func RestoredPath(file turnlog.RestoredFile) string {
	if file.Dir {
		return Path(file.Path + "/")
	}
	return Path(file.Path)
}

func (r Restore) summary() Line {
	if len(r.Files) == 0 {
		return Line{Plain.Text(r.tense("No file needed changing.", "No file needs changing."))}
	}
	n := map[turnlog.Action]int{}
	for _, file := range r.Files {
		n[file.Action]++
	}
	text := amounts(
		amount{n[turnlog.Restored], r.tense("restored", "to restore")},
		amount{n[turnlog.Merged], r.tense("merged with later edits", "to merge with later edits")},
		amount{n[turnlog.Deleted], r.tense("deleted", "to delete")},
		amount{n[turnlog.Skipped], r.tense("skipped", "to skip")},
		amount{n[turnlog.Conflict], "in conflict"},
		amount{n[turnlog.Failed], r.tense("failed", "bound to fail")},
	) + "."
	if r.Incomplete {
		return Line{Plain.Text(text + " "), Red.Text(r.tense("Some files were left as they are.", "Some files would be left as they are."))}
	}
	return Line{Plain.Text(text)}
}
