package objects

import (
	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/cas/wire"
)

// TurnKind is the operation that made a turn.
type TurnKind uint8

// The kinds of turn.
const (
	SnapshotTurn TurnKind = iota
	SessionTurn
	RunTurn
	CheckoutTurn
	RevertTurn
	RedoTurn
)

var turnKindNames = [...]string{"snapshot", "turn", "run", "checkout", "revert", "redo"}

func (k TurnKind) String() string { return turnKindNames[k] }

// Restores reports whether turns of this kind are restores.
func (k TurnKind) Restores() bool { return k >= CheckoutTurn }

// Moment is the workspace as one look found it.
type Moment struct {
	Tree cas.ID
	// Time is in Unix nanoseconds, and rises with every look even if the clock does not.
	Time int64
	// GitHead is the commit that git had checked out, if any.
	GitHead string
}

// Tally counts paths by what happened to them.
type Tally struct {
	Added, Modified, Deleted int
	// Unsure is how many of them have an unsure change.
	Unsure int
}

// ChangeList refers to a stored list of changes, with enough of a summary that
// a log need not read it.
type ChangeList struct {
	// ID is zero for an empty list.
	ID cas.ID
	// Visible is the number of visible changes.
	Visible int
	Tally
}

// Summarize returns the reference to the list stored under id.
func Summarize(id cas.ID, changes []Change) ChangeList {
	list := ChangeList{ID: id}
	for _, c := range changes {
		if c.Visible() {
			list.Visible++
		}
	}
	for _, c := range Net(changes) {
		switch {
		case c.Before.Kind == Absent:
			list.Added++
		case c.After.Kind == Absent:
			list.Deleted++
		default:
			list.Modified++
		}
		if c.Unsure {
			list.Unsure++
		}
	}
	return list
}

// Turn is one step of history.
type Turn struct {
	Number int
	// Parent is the head when the turn began; zero if there was none.
	Parent int
	Kind   TurnKind

	Session, Agent, Key, Label string
	Tags                       []string

	// Base is the workspace as the turn began, and End as it ended or was last seen.
	Base, End Moment
	// Changes are the turn's own. Edits are the person's, first seen by this turn.
	Changes, Edits ChangeList

	// Aside marks a restore that is nobody's parent. It left the head at MovedTo.
	Aside   bool
	MovedTo int
	// Partial marks a restore that a crash cut short.
	Partial bool
	// Reverts lists the turns that a restore took back whole.
	Reverts []int
	// Affected lists the sessions that were told of a restore.
	Affected []string
}

// Counts reports whether "turn", "~" and a plain log stop at the turn.
func (t Turn) Counts() bool { return t.Changes.Visible > 0 || len(t.Tags) > 0 || t.Number == 1 }

// HeadAfter is where the turn left the head.
func (t Turn) HeadAfter() int {
	if t.Aside {
		return t.MovedTo
	}
	return t.Number
}

// Encode returns the turn's bytes.
func (t Turn) Encode() []byte {
	out := wire.AppendInt(wire.AppendInt(wire.AppendInt(make([]byte, 0, 256), t.Number), t.Parent), t.Kind)
	for _, text := range []string{t.Session, t.Agent, t.Key, t.Label} {
		out = wire.AppendString(out, text)
	}
	out = wire.AppendList(out, t.Tags, wire.AppendString)
	out = AppendMoment(AppendMoment(out, t.Base), t.End)
	out = appendChangeList(appendChangeList(out, t.Changes), t.Edits)
	out = wire.AppendBool(wire.AppendInt(wire.AppendBool(out, t.Aside), t.MovedTo), t.Partial)
	return wire.AppendList(wire.AppendList(out, t.Reverts, wire.AppendInt), t.Affected, wire.AppendString)
}

// DecodeTurn refuses a turn that is not younger than its parent, so that no
// walk through history can loop.
func DecodeTurn(data []byte) (Turn, error) {
	r := wire.NewReader(data)
	t := Turn{
		Number: r.Int(), Parent: r.Int(), Kind: TurnKind(r.UpTo(int(RedoTurn))),
		Session: r.Text(), Agent: r.Text(), Key: r.Text(), Label: r.Text(),
		Tags: wire.List(r, (*wire.Reader).Text),
		Base: ReadMoment(r), End: ReadMoment(r),
		Changes: readChangeList(r), Edits: readChangeList(r),
		Aside: r.Bool(), MovedTo: r.Int(), Partial: r.Bool(),
		Reverts: wire.List(r, (*wire.Reader).Int), Affected: wire.List(r, (*wire.Reader).Text),
	}
	r.Require(t.Parent < t.Number && t.MovedTo < t.Number)
	return t, r.Close()
}

// AppendMoment appends a moment's encoding.
func AppendMoment(dst []byte, m Moment) []byte {
	return wire.AppendString(wire.AppendInt(append(dst, m.Tree[:]...), m.Time), m.GitHead)
}

// ReadMoment reads what [AppendMoment] wrote.
func ReadMoment(r *wire.Reader) Moment {
	return Moment{Tree: r.Hash(), Time: r.Int64(), GitHead: r.Text()}
}

func appendChangeList(dst []byte, list ChangeList) []byte {
	if dst = wire.AppendBool(dst, !list.ID.IsZero()); list.ID.IsZero() {
		return dst
	}
	dst = append(dst, list.ID[:]...)
	for _, n := range []int{list.Visible, list.Added, list.Modified, list.Deleted, list.Unsure} {
		dst = wire.AppendInt(dst, n)
	}
	return dst
}

func readChangeList(r *wire.Reader) ChangeList {
	if !r.Bool() {
		return ChangeList{}
	}
	list := ChangeList{ID: r.Hash(), Visible: r.Int(), Tally: Tally{r.Int(), r.Int(), r.Int(), r.Int()}}
	r.Require(!list.ID.IsZero())
	return list
}
