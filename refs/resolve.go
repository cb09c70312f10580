package refs

import (
	"errors"
	"fmt"
	"iter"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/objects"
)

// ErrUnknown marks a ref that names nothing in this history.
var ErrUnknown = errors.New("unknown ref")

// History is what refs are resolved against.
type History interface {
	// Head returns the head's number, or zero, and the workspace as the latest
	// turn or restore left it.
	Head() (int, objects.Moment)
	// Turn returns false for a number that was never used or has been dropped.
	Turn(number int) (objects.Turn, bool, error)
	// Tagged returns the turn with the tag, or zero.
	Tagged(name string) (int, error)
	// Keyed returns the turns with the key, in one session if that is given.
	Keyed(session, key string) ([]int, error)
}

// Resolver resolves refs. With a Session, "turn" and "~" walk only its turns.
type Resolver struct {
	History History
	Session string
}

// State is a ref read as a state of the workspace.
type State struct {
	objects.Moment
	// Head is where a checkout of the state leaves the head.
	Head int
	// Turn is the turn that the state begins or ends; zero for the head's state.
	Turn objects.Turn
}

// Ancestry yields the turn with that number and then its ancestors, counted or
// not. It ends after an error.
func Ancestry(history History, number int) iter.Seq2[objects.Turn, error] {
	return func(yield func(objects.Turn, error) bool) {
		for number != 0 {
			turn, found, err := history.Turn(number)
			if err == nil && !found {
				err = fmt.Errorf("%w: turn %d is missing", cas.ErrDamaged, number)
			}
			if !yield(turn, err) || err != nil {
				return
			}
			number = turn.Parent
		}
	}
}

// Counted is [Ancestry] without the turns that "~" passes over.
func (r Resolver) Counted(number int) iter.Seq2[objects.Turn, error] {
	return func(yield func(objects.Turn, error) bool) {
		for turn, err := range Ancestry(r.History, number) {
			stops := turn.Counts() && (r.Session == "" || turn.Session == r.Session)
			if (stops || err != nil) && !yield(turn, err) {
				return
			}
		}
	}
}

// Turn reads a ref as a turn: "~N" is the Nth counted ancestor.
func (r Resolver) Turn(ref Ref) (objects.Turn, error) { return r.walk(ref, ref.Back) }

// State reads a ref as a state: as its turn left the workspace or, with "~N",
// as the Nth turn back found it.
func (r Resolver) State(ref Ref) (State, error) {
	if ref.Change > 0 || ref.Onward {
		return State{}, fmt.Errorf("%q is %w here: only revert takes a change or a range", ref, ErrSyntax)
	}
	if ref == (Ref{}) && r.Session == "" {
		head, left := r.History.Head()
		return State{Moment: left, Head: head}, nil
	}
	turn, err := r.walk(ref, max(ref.Back-1, 0))
	switch {
	case err != nil:
		return State{}, err
	case ref.Back == 0:
		return State{turn.End, turn.HeadAfter(), turn}, nil
	case turn.Parent == 0 && turn.Base.Tree == turn.End.Tree:
		// The first snapshot began as it ended, so it is still the head.
		return State{turn.Base, turn.HeadAfter(), turn}, nil
	default:
		return State{turn.Base, turn.Parent, turn}, nil
	}
}

func (r Resolver) walk(ref Ref, steps int) (objects.Turn, error) {
	from, _ := r.History.Head()
	if !ref.FromHead() {
		turn, err := r.named(ref)
		if err != nil || steps == 0 {
			return turn, err
		}
		from, steps = turn.Parent, steps-1
	}
	passed := 0
	for turn, err := range r.Counted(from) {
		if err != nil || passed == steps {
			return turn, err
		}
		passed++
	}
	whose := ""
	if r.Session != "" && passed == 0 && ref.FromHead() {
		return objects.Turn{}, fmt.Errorf("%w: session %q has no turn that changed files here", ErrUnknown, r.Session)
	} else if r.Session != "" {
		whose = fmt.Sprintf(" of session %q", r.Session)
	}
	return objects.Turn{}, fmt.Errorf("%w: %q is past the oldest kept turn%s", ErrUnknown, ref, whose)
}

func (r Resolver) named(ref Ref) (turn objects.Turn, err error) {
	number := ref.Number
	switch {
	case ref.Tag != "":
		if number, err = r.History.Tagged(ref.Tag); err == nil && number == 0 {
			err = fmt.Errorf("%w: no turn is tagged %q", ErrUnknown, ref.Tag)
		}
	case ref.Key != "":
		number, err = r.keyed(ref.Key)
	}
	if err != nil {
		return objects.Turn{}, err
	}
	turn, found, err := r.History.Turn(number)
	if err == nil && !found {
		err = fmt.Errorf("%w: there is no turn %d, or it is no longer kept", ErrUnknown, number)
	}
	return turn, err
}

func (r Resolver) keyed(key string) (int, error) {
	numbers, err := r.History.Keyed(r.Session, key)
	switch {
	case err != nil:
		return 0, err
	case len(numbers) == 0:
		return 0, fmt.Errorf("%w: no turn has the key %q", ErrUnknown, key)
	case len(numbers) > 1:
		return 0, fmt.Errorf("%w: turns %v all have the key %q; name a session too", ErrUnknown, numbers, key)
	}
	return numbers[0], nil
}
