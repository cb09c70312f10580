package turnlog

import (
	"fmt"
	"slices"

	"github.com/undo-engine/undo/cas/wire"
	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/turnlog/worktree/disk"
)

// The keys of the store's records.
const (
	stateKey        = "state"
	turnPrefix      = "turn/"
	tagPrefix       = "tag/"
	keyPrefix       = "key/"
	sessionPrefix   = "session/"
	namedPrefix     = "named/"
	forgottenPrefix = "forgotten/"
)

func turnKey(number int) string { return fmt.Sprintf("%s%010d", turnPrefix, number) }

// keyKey puts the key first, so that it can be found without its session.
func keyKey(key, session string) string { return keyPrefix + key + "\x00" + session }

// state is the one record that every operation starts from.
type state struct {
	// Last is the highest turn number used, and zero before the first turn.
	Last, Head int
	// Seen is the workspace as the latest turn or restore left it.
	Seen objects.Moment
	Root root
	Open []*activity
	// Restoring is a restore that has recorded its intent but not its outcome.
	Restoring int
	// NarrowedAt is when the workspace was last found too large to cover whole.
	NarrowedAt int64
	// Trimmed and Written count turns dropped and bytes added since the last
	// collection of garbage.
	Trimmed int
	Written int64
}

// root is the directory that history belongs to.
type root struct {
	// Identity is zero where any directory will do.
	Identity disk.Identity
	Mode     uint16
	// Since is when this directory took another's place, if it did.
	Since int64
}

// activity is a session's open turn, or its calls that outlast one.
type activity struct {
	Session  string
	Turn     int
	TurnOpen bool
	// Tools is set if the turn's calls are reported.
	Tools bool
	// Once is set if the session ends with the turn.
	Once bool
	// Since is when the turn began, and Heard when the session last spoke.
	Since, Heard int64
	Calls        []*call

	fate fate
}

// call is a tool call that has begun and not ended.
type call struct {
	ID, Tool string
	Since    int64
	// Shell is set if the call may write anywhere.
	Shell bool
	Paths []string
	// Outside holds the named paths outside the workspace, as last seen.
	Outside []objects.Entry

	fate fate
}

// fate is what the operation in hand does to an activity or call.
type fate uint8

const (
	goesOn    fate = iota
	ends           // by its own end
	abandoned      // closed without one
)

// session is what is remembered of a session between its turns.
type session struct {
	// Latest is its newest turn, whose agent and label a late call inherits.
	Latest       int
	Agent, Label string
	// Lapsed are calls that were abandoned, and may yet end.
	Lapsed []*call
	// Restored holds the first of RestoredTotal paths for the next note.
	Restored      []string
	RestoredTotal int
}

// capture is the state of a path when a tool's naming it made it covered.
type capture struct {
	Time int64
	Node objects.Node
}

func (s *state) activity(session string) *activity {
	if i := slices.IndexFunc(s.Open, func(a *activity) bool { return a.Session == session }); i >= 0 {
		return s.Open[i]
	}
	return nil
}

func (s *state) isOpen(turn int) bool {
	return slices.ContainsFunc(s.Open, func(a *activity) bool { return a.Turn == turn })
}

func findCall(calls []*call, id string) int {
	return slices.IndexFunc(calls, func(c *call) bool { return c.ID == id })
}

func (s *state) encode() []byte {
	out := objects.AppendMoment(wire.AppendInt(wire.AppendInt(nil, s.Last), s.Head), s.Seen)
	out = wire.AppendUint64(wire.AppendUint64(out, s.Root.Identity.Inode), uint64(s.Root.Identity.Birth))
	out = wire.AppendInt(wire.AppendInt(out, s.Root.Mode), s.Root.Since)
	out = wire.AppendList(out, s.Open, appendActivity)
	out = wire.AppendInt(wire.AppendInt(out, s.Restoring), s.NarrowedAt)
	return wire.AppendInt(wire.AppendInt(out, s.Trimmed), s.Written)
}

func readState(r *wire.Reader) state {
	return state{
		Last: r.Int(), Head: r.Int(), Seen: objects.ReadMoment(r),
		Root: root{disk.Identity{Inode: r.Uint64(), Birth: int64(r.Uint64())}, uint16(r.UpTo(objects.ModeBits)), r.Int64()},
		Open: wire.List(r, readActivity), Restoring: r.Int(), NarrowedAt: r.Int64(), Trimmed: r.Int(), Written: r.Int64(),
	}
}

func appendActivity(dst []byte, a *activity) []byte {
	dst = wire.AppendInt(wire.AppendString(dst, a.Session), a.Turn)
	dst = wire.AppendBool(wire.AppendBool(wire.AppendBool(dst, a.TurnOpen), a.Tools), a.Once)
	return wire.AppendList(wire.AppendInt(wire.AppendInt(dst, a.Since), a.Heard), a.Calls, appendCall)
}

func readActivity(r *wire.Reader) *activity {
	return &activity{
		Session: r.Text(), Turn: r.Int(), TurnOpen: r.Bool(), Tools: r.Bool(), Once: r.Bool(),
		Since: r.Int64(), Heard: r.Int64(), Calls: wire.List(r, readCall),
	}
}

func appendCall(dst []byte, c *call) []byte {
	dst = wire.AppendBool(wire.AppendInt(wire.AppendString(wire.AppendString(dst, c.ID), c.Tool), c.Since), c.Shell)
	return wire.AppendList(wire.AppendList(dst, c.Paths, wire.AppendString), c.Outside, func(dst []byte, e objects.Entry) []byte {
		return objects.AppendNode(wire.AppendString(dst, e.Name), e.Node)
	})
}

func readCall(r *wire.Reader) *call {
	return &call{
		ID: r.Text(), Tool: r.Text(), Since: r.Int64(), Shell: r.Bool(), Paths: wire.List(r, (*wire.Reader).Text),
		Outside: wire.List(r, func(r *wire.Reader) objects.Entry { return objects.Entry{Name: r.Text(), Node: objects.ReadNode(r)} }),
	}
}

func (s *session) encode() []byte {
	out := wire.AppendString(wire.AppendString(wire.AppendInt(nil, s.Latest), s.Agent), s.Label)
	out = wire.AppendList(wire.AppendList(out, s.Lapsed, appendCall), s.Restored, wire.AppendString)
	return wire.AppendInt(out, s.RestoredTotal)
}

func readSession(r *wire.Reader) session {
	return session{
		Latest: r.Int(), Agent: r.Text(), Label: r.Text(), Lapsed: wire.List(r, readCall),
		Restored: wire.List(r, (*wire.Reader).Text), RestoredTotal: r.Int(),
	}
}

func encodeCaptures(captures []capture) []byte {
	return wire.AppendList(nil, captures, func(dst []byte, c capture) []byte {
		return objects.AppendNode(wire.AppendInt(dst, c.Time), c.Node)
	})
}

func readCaptures(r *wire.Reader) []capture {
	return wire.List(r, func(r *wire.Reader) capture { return capture{r.Int64(), objects.ReadNode(r)} })
}

func encodeNumber(number int) []byte { return wire.AppendInt(nil, number) }
