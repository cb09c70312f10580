package render

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/undo-engine/undo/turnlog"
)

// advise suggests the commands that finish a partial restore. They name the
// turn by number, since "turn" now means the restore itself.
func (v View) advise(p *Page, r Restore) {
	failed := r.pathsWhere(func(f turnlog.RestoredFile) bool { return f.Action == turnlog.Failed })
	if r.way == byCheckout || len(r.Targets) == 0 {
		if len(failed) > 0 && !r.DryRun {
			v.suggest(p, "To try again, mend the cause and repeat the checkout after", "redo")
		}
		return
	}
	revert := "revert " + r.numberedRef()
	if r.session != "" {
		revert += " --session " + Shell(r.session)
	}
	if paths := r.Needing("force"); len(paths) > 0 {
		// Without paths, --force would also drop the later edits that were just merged.
		v.suggest(p, "To overwrite the later edits", revert+" --force"+cmp.Or(v.pathArguments(r.Root, paths), " -- PATH..."))
	}
	offer := func(purpose, option string, paths []string) {
		if len(paths) > 0 {
			v.suggest(p, purpose, revert+option+cmp.Or(v.pathArguments(r.Root, paths), v.allPathArguments(r.Root, r.paths)))
		}
	}
	offer("To include what may be somebody else's", " --unsure", r.Needing("unsure"))
	offer("To include files outside the workspace", " --outside", r.Needing("outside"))
	offer("To bring back what has grown too big, move it aside, then", "", r.outgrown())
	if !r.DryRun {
		offer("To try again after mending the cause", "", failed)
	}
}

// outgrown returns the files that were skipped because they are too big to save first.
func (r Restore) outgrown() []string {
	return r.pathsWhere(func(f turnlog.RestoredFile) bool {
		return f.Action == turnlog.Skipped &&
			slices.ContainsFunc(r.NotCovered, func(u turnlog.Uncovered) bool { return u.Path == f.Path && tooBig(u) })
	})
}

// Missing lays out paths that no turn deleted, and which the state ref still
// holds. No revert brings those back, though it is what people try first.
func (v View) Missing(root, ref string, paths []string) Page {
	if len(paths) == 0 {
		return nil
	}
	p := Page{{Yellow.Text("Deleted outside any turn, and still missing: "), Plain.Text(v.brief(eachPath(paths), len(paths)))}}
	if arguments := v.pathArguments(root, paths); arguments != "" {
		v.suggest(&p, "To bring that back", "checkout "+ref+arguments)
	} else {
		v.suggest(&p, "To put everything back to before that", "checkout "+ref)
	}
	return p
}

// numberedRef names what a revert took back in a way that later turns do not shift.
func (r Restore) numberedRef() string {
	oldest := strconv.Itoa(r.Targets[len(r.Targets)-1].Number)
	switch {
	case r.ref.Change > 0:
		return r.ref.String()
	case r.ref.Onward:
		return oldest + ".."
	}
	return oldest
}

// pathArguments is allPathArguments, or empty if there are too many to read.
func (v View) pathArguments(root string, paths []string) string {
	if len(paths) > briefLimit {
		return ""
	}
	return v.allPathArguments(root, paths)
}

// allPathArguments returns " -- PATH..." as the reader would type it.
func (v View) allPathArguments(root string, paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	typed := make([]string, len(paths))
	for i, path := range paths {
		if !filepath.IsAbs(path) {
			path = filepath.Join(root, path)
		}
		typed[i] = path
		if rel, err := filepath.Rel(v.Dir, path); err == nil && len(rel) < len(path) {
			typed[i] = rel
		}
	}
	return " -- " + Shell(typed...)
}
