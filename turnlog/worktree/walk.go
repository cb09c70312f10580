package worktree

import (
	"slices"

	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/turnlog/worktree/disk"
)

// visit is the walk's position in one directory.
type visit struct {
	// into is filled in; its previous version may be nil.
	into     *directory
	info     disk.Info
	rules    rules
	suspects *suspects
	// statAll is set where the absence of events proves nothing.
	statAll bool
	// remote is set on a disk whose clock may not be ours.
	remote bool
	depth  int
	folder *folder
}

// walk fills in a directory's entries but for the hashes of its changed files
// and of its subdirectories, which other walkers may still be in. It closes dir.
func (s *scan) walk(dir disk.Dir, v visit) error {
	defer dir.Close()
	if err := s.ctx.Err(); err != nil {
		return err
	}
	d, previous := v.into, v.into.previous.load()
	w := entryWalker{scan: s, visit: &v, dir: dir, excluded: s.excluded[v.rules.dir]}
	if err := w.list(); err != nil {
		return d.fail(err)
	}
	s.complete(&v.rules, dir, d.tree, d.repo)
	d.rules = v.rules.sum(s.policySum)
	// Git's own files are not watched, nor is whatever keeps a file unreadable.
	d.revisit = d.revisit || d.repo || v.rules.narrowed != nil && *v.rules.narrowed == objects.RulesUnreadable
	w.sameRules = previous != nil && previous.rules == d.rules
	v.statAll = v.statAll || v.suspects.isSelf() || !w.sameRules

	for i := range d.tree {
		suspect := v.suspects.children()[d.tree[i].Name]
		if seen := &d.seen[i]; v.statAll || suspect != nil || seen.revisit || d.tree[i].Kind == objects.Absent {
			if err := w.examine(i, suspect); err != nil {
				return err
			}
		} else if seen.child != nil {
			w.files, w.bytes = w.files+seen.child.files, w.bytes+seen.child.bytes
		}
		if d.tree[i].Kind == objects.File {
			w.files, w.bytes = w.files+1, w.bytes+d.tree[i].Size
		}
	}
	s.queue(&v, w.unread)
	return s.grow(v.folder, w.files, w.bytes)
}

// list gives the directory its entries, less .git, each in its previous state.
// It shares the previous list if the directory's stamp or the watcher vouches for that.
func (w *entryWalker) list() (err error) {
	d, previous, watched := w.into, w.into.previous, w.into.previous != nil
	if w.remote = !w.local; w.info.Device != w.device {
		w.statAll, d.revisit, w.remote = true, true, !w.dir.IsLocal() // a mount point, or beneath one
	} else if w.tree.watcher.add(w.dir, w.rules.dir, w.info.Inode) {
		// The watch must be older than the stamp, or an entry could slip between them.
		if w.info, err = w.dir.Info(); err != nil {
			return err
		}
		watched = false
	}
	d.stamp = vouching(w.info, w.began, w.remote)
	if previous == nil {
		previous = new(directory)
	}
	// Not every network or FUSE disk stamps a directory when its names change.
	if stamped := previous.stamp == stampOf(w.info) && !w.remote; stamped || watched && w.gainedNothing(previous) {
		if !stamped {
			d.stamp = 0 // so that the next sweep lists it after all
		}
		d.tree, d.seen, d.repo, d.shared = previous.tree, previous.seen, previous.repo, true
		return nil
	}

	names, err := w.dir.Names()
	names = slices.DeleteFunc(names, func(name string) bool {
		d.repo = d.repo || objects.IsGit(name)
		return !objects.ValidName(name)
	})
	slices.Sort(names)
	names = slices.Compact(names) // an entry that is renamed meanwhile may be listed twice
	d.tree, d.seen = make(objects.Tree, len(names)), make([]sighting, len(names))
	next := 0
	for i, name := range names {
		for next < len(previous.tree) && previous.tree[next].Name < name {
			next++
		}
		if d.tree[i].Name = name; next < len(previous.tree) && previous.tree[next].Name == name {
			d.tree[i], d.seen[i] = previous.tree[next], previous.seen[next]
		}
	}
	return err
}

// gainedNothing reports whether the watcher shows that no name has been added.
// That spares a wide directory a listing after each save by rename.
func (w *entryWalker) gainedNothing(previous *directory) bool {
	if w.swept || w.statAll || w.suspects.isSelf() {
		return false
	}
	for name := range w.suspects.children() {
		if _, listed := previous.tree.Index(name); !listed {
			if _, err := w.dir.Stat(name); !disk.IsGone(err) || objects.IsGit(name) {
				return false
			}
		}
	}
	return true
}

// markFor turns a failure to look at an entry into what is known of it. Only a
// failure that is not the entry's own ends the scan.
func markFor(err error, folder bool) (objects.Node, error) {
	switch {
	case disk.IsExhausted(err):
		return objects.Node{}, err
	case disk.IsGone(err):
		return objects.Node{}, nil
	case disk.IsSwapped(err):
		return objects.Mark(objects.Unsettled, folder), nil
	}
	return objects.Mark(objects.Unreadable, folder), nil
}

// entryWalker examines the entries of one directory.
type entryWalker struct {
	*scan
	*visit
	dir      disk.Dir
	excluded map[string]objects.Reason
	// sameRules is set if whatever was covered last time still is.
	sameRules bool

	unread []int
	files  int
	bytes  int64
}

// examine brings entry i, which holds its previous state, up to date.
func (w *entryWalker) examine(i int, suspect *suspects) error {
	name, was, wasSeen := w.into.tree[i].Name, w.into.tree[i].Node, w.into.seen[i]
	info, err := w.dir.Stat(name)
	if err != nil {
		mark, err := markFor(err, false)
		w.into.set(i, mark, sighting{revisit: true})
		return err
	}
	if info.Linked && !wasSeen.revisit {
		w.newLink.Store(true)
	}
	// An event outranks the stamp, which a write through a memory map may not move.
	unchanged := wasSeen.stamp == stampOf(info) && !suspect.isSelf()
	covered, why, inside := true, objects.Ignored, open
	if reason, excluded := w.excluded[name]; excluded {
		covered, why = false, reason
	} else if !unchanged || !w.sameRules {
		covered, why, inside = w.rules.judge(&w.Policy, name, info)
	}

	var node objects.Node
	var seen sighting
	switch {
	case !covered:
		node = objects.Mark(why, info.Type == disk.Directory)
	case info.Type == disk.Directory && w.depth >= objects.MaxDepth:
		node = objects.Mark(objects.TooDeep, true)
	case info.Type == disk.Directory:
		node, seen.child = objects.Node{Kind: objects.Dir, Mode: info.Mode}, &directory{previous: wasSeen.child}
		err = w.descend(name, seen.child, inside, suspect)
	case info.Type == disk.Link:
		node.Kind = objects.Symlink
		if node.Target, err = w.dir.Readlink(name); err != nil {
			node, err = markFor(err, false)
			seen.revisit = true
		}
	case info.Type == disk.Other:
		node = objects.Mark(objects.Special, false)
	case info.Size > w.Policy.MaxFileSize:
		node, seen.revisit = objects.Mark(objects.TooBig, false), info.Linked
	case unchanged:
		node, seen = was, sighting{stamp: wasSeen.stamp, revisit: info.Linked}
	default:
		w.into.own() // readers fill the entries in side by side
		if node = (objects.Node{Kind: objects.File, Size: info.Size}); was.Kind == objects.File {
			node.ID = was.ID
		}
		w.unread = append(w.unread, i)
	}
	w.into.set(i, node, seen)
	return err
}

// fewSuspects is as many entries of a directory as are not worth waking a core for.
const fewSuspects = 16

// descend walks a subdirectory.
func (w *entryWalker) descend(name string, child *directory, inside scope, suspect *suspects) error {
	dir, err := w.dir.OpenDir(name)
	if err != nil {
		return child.fail(err)
	}
	v := visit{into: child, rules: w.rules.beneath(name, inside), suspects: suspect, statAll: w.statAll, depth: w.depth + 1, folder: w.folder}
	if v.info, err = dir.Info(); err != nil {
		dir.Close()
		return child.fail(err)
	}
	if w.depth == 0 {
		v.folder = w.newFolder(name)
	}
	s := w.scan
	if v.statAll || len(w.suspects.children()) > fewSuspects {
		return s.crew.Offer(func() error { return s.walk(dir, v) })
	}
	return s.walk(dir, v)
}
