package objects

import (
	"path/filepath"
	"strings"

	"github.com/undo-engine/undo/cas/wire"
)

// Change is one path going from one state to another. Its directory nodes are
// [Node.Shallow].
type Change struct {
	// Path is absolute for a path outside the workspace.
	Path          string
	Before, After Node
	// Time is that of the look that saw it. It orders the changes of turns that overlap.
	Time int64
	// Call and Tool are the tool call behind the change, if one is known.
	Call, Tool string
	// Unsure marks a change that may be somebody else's.
	Unsure bool
	// Implied marks a directory that came or went together with its entries.
	Implied bool
}

// Outside reports whether the path lies outside the workspace.
func (c Change) Outside() bool { return filepath.IsAbs(c.Path) }

// Visible reports whether people are shown the change. The others are kept for
// a revert alone: implied directories, and paths that entered or left coverage.
func (c Change) Visible() bool {
	leftCoverage := c.After.Kind == Uncovered && (c.After.Reason.Chosen() || c.Before.Kind != File)
	return !c.Implied && c.Before.Kind != Uncovered && !leftCoverage
}

// Net folds each path's visible changes into one, in order of first appearance.
// A path that ends as it began is left out.
func Net(changes []Change) []Change {
	var net []Change
	index := make(map[string]int, len(changes))
	for _, c := range changes {
		if i, seen := index[c.Path]; seen {
			net[i].After, net[i].Unsure = c.After, net[i].Unsure || c.Unsure
		} else if c.Visible() {
			index[c.Path] = len(net)
			net = append(net, c)
		}
	}
	kept := net[:0]
	for _, c := range net {
		if c.Before != c.After {
			kept = append(kept, c)
		}
	}
	return kept
}

const changesTag = "changes"

// EncodeChanges returns the bytes of a list of changes.
func EncodeChanges(changes []Change) []byte {
	return wire.AppendList([]byte(changesTag), changes, func(dst []byte, c Change) []byte {
		dst = AppendNode(AppendNode(wire.AppendString(dst, c.Path), c.Before), c.After)
		dst = wire.AppendString(wire.AppendString(wire.AppendInt(dst, c.Time), c.Call), c.Tool)
		return wire.AppendBool(wire.AppendBool(dst, c.Unsure), c.Implied)
	})
}

// DecodeChanges refuses paths that are unsafe.
func DecodeChanges(data []byte) ([]Change, error) {
	r := wire.NewReader(data)
	r.Require(r.Take(len(changesTag)) == changesTag)
	changes := wire.List(r, func(r *wire.Reader) Change {
		c := Change{
			Path: r.Text(), Before: ReadNode(r), After: ReadNode(r), Time: r.Int64(),
			Call: r.Text(), Tool: r.Text(), Unsure: r.Bool(), Implied: r.Bool(),
		}
		_, path := SplitOutside(c.Path)
		r.Require(ValidPath(path))
		return c
	})
	return changes, r.Close()
}

// SplitOutside splits an absolute path into the top of its disk and the rest.
// For a path in the workspace, top is "".
func SplitOutside(path string) (top, rest string) {
	if !filepath.IsAbs(path) {
		return "", path
	}
	top = filepath.ToSlash(filepath.VolumeName(path)) + "/"
	return top, strings.TrimPrefix(path, top)
}
