package worktree

import (
	"slices"
	"time"

	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/turnlog/worktree/disk"
)

// visit is the walk's position in one directory.
type visit struct {
	// into is filled in; its previous version may be nil.
	into     *directory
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
	d, previous := v.into, v.into.previous
	names, err := s.list(dir, &v)
	if err != nil {
		d.failed = new(objects.Node)
		*d.failed, err = markFor(err, true)
		return err
	}
	s.complete(&v.rules, dir, names, d.repo)
	d.rules = v.rules.sum(s.policySum)
	// Git's own files are not watched, nor is whatever keeps a file unreadable.
	d.revisit = d.revisit || d.repo || v.rules.narrowed != nil && *v.rules.narrowed == objects.RulesUnreadable
	v.statAll = v.statAll || v.suspects.isSelf() || previous == nil || previous.rules != d.rules
	if previous == nil {
		previous = new(directory)
	}

	d.tree, d.seen = make(objects.Tree, len(names)), make([]sighting, len(names))
	w := entryWalker{scan: s, visit: &v, dir: dir, excluded: s.excluded[v.rules.dir]}
	next := 0
	for i, name := range names {
		for next < len(previous.tree) && previous.tree[next].Name < name {
			next++
		}
		entry, seen := &d.tree[i], &d.seen[i]
		entry.Name = name
		if next < len(previous.tree) && previous.tree[next].Name == name {
			*entry, *seen = previous.tree[next], previous.seen[next]
		}
		suspect := v.suspects.child(name)
		if v.statAll || suspect != nil || seen.revisit || entry.Kind == objects.Absent {
			if err := w.examine(i, suspect); err != nil {
				return err
			}
		} else if seen.child != nil {
			w.files, w.bytes = w.files+seen.child.files, w.bytes+seen.child.bytes
		}
		if entry.Kind == objects.File {
			w.files, w.bytes = w.files+1, w.bytes+entry.Size
		}
	}
	s.queue(&v, w.unread)
	return s.grow(v.folder, w.files, w.bytes)
}

// list returns the directory's names in order, less .git. It trusts the
// previous list if the directory's stamp vouches for it.
func (s *scan) list(dir disk.Dir, v *visit) ([]string, error) {
	d, previous := v.into, v.into.previous
	now := time.Now()
	info, err := dir.Info()
	if err != nil {
		return nil, err
	}
	if v.remote = !s.local; info.Device != s.device {
		v.statAll, d.revisit, v.remote = true, true, !dir.IsLocal() // a mount point, or beneath one
	} else if s.watcher.add(dir, v.rules.dir, info.Inode) {
		// The watch must be older than the stamp, or an entry could slip between them.
		if info, err = dir.Info(); err != nil {
			return nil, err
		}
	}
	d.stamp = vouching(info, now, v.remote)

	// Not every network or FUSE disk stamps a directory when its names change.
	if previous != nil && previous.stamp == info.Stamp && info.Stamp != (disk.Stamp{}) && !v.remote {
		d.repo = previous.repo
		names := make([]string, len(previous.tree))
		for i := range previous.tree {
			names[i] = previous.tree[i].Name
		}
		return names, nil
	}
	names, err := dir.Names()
	names = slices.DeleteFunc(names, func(name string) bool {
		d.repo = d.repo || objects.IsGit(name)
		return !objects.ValidName(name)
	})
	slices.Sort(names)
	// A listing may name an entry twice if it is renamed meanwhile.
	return slices.Compact(names), err
}

// vouching returns the stamp if any change after now must alter it, and zero
// if the disk's clock may not have ticked since the last change.
func vouching(info disk.Info, now time.Time, remote bool) disk.Stamp {
	// A write sets the stamp first and then copies, which takes a while for a
	// large file.
	margin := 30*time.Millisecond + time.Duration(min(info.Size, 1<<40))*10
	if remote {
		margin += 2 * time.Minute
	} else if info.Ctime%int64(time.Second) == 0 {
		margin += 2 * time.Second // FAT's tick
	}
	if max(info.Mtime, info.Ctime) >= now.Add(-margin).UnixNano() {
		return disk.Stamp{}
	}
	return info.Stamp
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

	unread []int
	files  int
	bytes  int64
}

// examine brings entry i, which holds its previous state, up to date.
func (w *entryWalker) examine(i int, suspect *suspects) error {
	entry, seen := &w.into.tree[i], &w.into.seen[i]
	was, wasSeen := entry.Node, *seen
	*seen = sighting{}

	info, err := w.dir.Stat(entry.Name)
	if err != nil {
		entry.Node, err = markFor(err, false)
		seen.revisit = true
		return err
	}
	covered, why, inside := w.rules.judge(w.policy, entry.Name, info)
	if reason, excluded := w.excluded[entry.Name]; excluded {
		covered, why = false, reason
	}
	if info.Linked && !wasSeen.revisit {
		w.newLink.Store(true)
	}

	switch {
	case !covered:
		entry.Node = objects.Mark(why, info.Type == disk.Directory)
	case info.Type == disk.Directory && w.depth >= objects.MaxDepth:
		entry.Node = objects.Mark(objects.TooDeep, true)
	case info.Type == disk.Directory:
		entry.Node, seen.child = objects.Node{Kind: objects.Dir, Mode: info.Mode}, &directory{previous: wasSeen.child}
		return w.descend(entry.Name, seen.child, inside, suspect)
	case info.Type == disk.Link:
		entry.Node = objects.Node{Kind: objects.Symlink}
		if entry.Target, err = w.dir.Readlink(entry.Name); err != nil {
			entry.Node, err = markFor(err, false)
			seen.revisit = true
		}
	case info.Type == disk.Other:
		entry.Node = objects.Mark(objects.Special, false)
	case info.Size > w.policy.MaxFileSize:
		entry.Node, seen.revisit = objects.Mark(objects.TooBig, false), info.Linked
	// An event outranks the stamp, which a write through a memory map may not move.
	case was.Kind == objects.File && wasSeen.stamp == info.Stamp && info.Stamp != disk.Stamp{} &&
		was.Size == info.Size && was.Mode == info.Mode && !suspect.isSelf():
		seen.stamp, seen.revisit = info.Stamp, info.Linked
	default:
		if entry.Node = (objects.Node{Kind: objects.File, Size: info.Size}); was.Kind == objects.File {
			entry.ID = was.ID
		}
		w.unread = append(w.unread, i)
	}
	return err
}

// descend walks a subdirectory, on another core if one is free.
func (w *entryWalker) descend(name string, child *directory, inside scope, suspect *suspects) error {
	dir, err := w.dir.OpenDir(name)
	if err != nil {
		child.failed = new(objects.Node)
		*child.failed, err = markFor(err, true)
		return err
	}
	v := visit{into: child, rules: w.rules.beneath(name, inside), suspects: suspect, statAll: w.statAll, depth: w.depth + 1, folder: w.folder}
	if w.depth == 0 {
		v.folder = w.newFolder(name)
	}
	s := w.scan
	if v.statAll && s.walkers.TryGo(func() error { return s.walk(dir, v) }) {
		return nil
	}
	return s.walk(dir, v)
}
