// Package objects encodes what the store holds besides file contents: trees,
// turns and their changes. It also compares and edits trees. Start at [Node]
// and [Tree], then [Diff] and [Turn]. Package lines compares and merges text.
//
// Every object has one encoding: what a decoder accepts re-encodes to the same
// bytes.
package objects

import (
	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/cas/wire"
)

// Kind is what is known to be at a path.
type Kind uint8

// The kinds of node.
const (
	Absent Kind = iota
	File
	Dir
	Symlink
	// Uncovered is something that was there but not recorded. The mark holds
	// for all beneath it.
	Uncovered
)

// Reason is why a path is not covered.
type Reason uint8

// The reasons, as stored.
const (
	Ignored Reason = iota
	Forgotten
	TooBig
	Unreadable
	Special
	Unsettled
	RulesUnreadable
	TooDeep
	TooMany
	Lost
)

var reasonNames = [...]string{
	Ignored:         "ignored",
	Forgotten:       "forgotten",
	TooBig:          "too big",
	Unreadable:      "unreadable",
	Special:         "special file",
	Unsettled:       "kept changing",
	RulesUnreadable: "ignore file unreadable",
	TooDeep:         "too deep",
	TooMany:         "workspace too large",
	Lost:            "lost to damage",
}

func (r Reason) String() string { return reasonNames[r] }

// Chosen reports whether the person asked for the path to be left out.
func (r Reason) Chosen() bool { return r == Ignored || r == Forgotten }

// ModeBits are the bits of a Unix mode that are recorded.
const ModeBits = 0o7777

// Node is the state of one path. Nodes are comparable, and the zero Node is
// absent.
type Node struct {
	Kind Kind
	// Reason and Folder describe an Uncovered node.
	Reason Reason
	Folder bool
	// Mode is the permission bits of a File or Dir.
	Mode uint16
	// Size is the length of a File.
	Size int64
	// ID is a File's content or a Dir's tree.
	ID cas.ID
	// Target is where a Symlink points.
	Target string
}

// Mark returns an Uncovered node.
func Mark(reason Reason, folder bool) Node {
	return Node{Kind: Uncovered, Reason: reason, Folder: folder}
}

// Shallow returns the node without a directory's contents.
func (n Node) Shallow() Node {
	if n.Kind == Dir {
		n.ID = cas.ID{}
	}
	return n
}

// AppendNode appends a node's encoding.
func AppendNode(dst []byte, n Node) []byte {
	dst = wire.AppendInt(dst, n.Kind)
	switch n.Kind {
	case File:
		dst = append(wire.AppendInt(wire.AppendInt(dst, n.Mode), n.Size), n.ID[:]...)
	case Dir:
		dst = append(wire.AppendInt(dst, n.Mode), n.ID[:]...)
	case Symlink:
		dst = wire.AppendString(dst, n.Target)
	case Uncovered:
		dst = wire.AppendBool(wire.AppendInt(dst, n.Reason), n.Folder)
	}
	return dst
}

// ReadNode reads what [AppendNode] wrote.
func ReadNode(r *wire.Reader) Node {
	n := Node{Kind: Kind(r.UpTo(int(Uncovered)))}
	switch n.Kind {
	case File:
		n.Mode, n.Size, n.ID = uint16(r.UpTo(ModeBits)), r.Int64(), r.Hash()
	case Dir:
		n.Mode, n.ID = uint16(r.UpTo(ModeBits)), r.Hash()
	case Symlink:
		n.Target = r.Text()
	case Uncovered:
		n.Reason, n.Folder = Reason(r.UpTo(len(reasonNames)-1)), r.Bool()
	}
	return n
}
