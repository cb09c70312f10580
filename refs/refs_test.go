package refs_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/refs"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]refs.Ref{
		"turn": {}, "turn~": {Back: 1}, "turn~2~~3": {Back: 6}, "turn~0": {},
		"14": {Number: 14}, "014": {Number: 14}, "14~1": {Number: 14, Back: 1}, "14.2": {Number: 14, Change: 2},
		"14..": {Number: 14, Onward: true}, "turn~2..": {Back: 2, Onward: true},
		"v1.2": {Tag: "v1.2"}, "turns": {Tag: "turns"}, "甲~1": {Tag: "甲", Back: 1},
		"key:a:b c": {Key: "a:b c"}, "key:a~b~1": {Key: "a~b", Back: 1}, "key:a..~0": {Key: "a.."},
	} {
		if got, err := refs.Parse(text); err != nil || got != want {
			t.Errorf("Parse(%q) = %#v, %v; want %#v", text, got, err, want)
		}
	}
	for _, text := range []string{
		"", "0", "-1", "~1", "..", "turn~-1", "turn~x", "turn~99999999999", "99999999999", "14.0", "14.", "14.2~1", "14.2..", "1.2.3",
		"1..3", "key:", "a b", "a\x1b", "\xff", strings.Repeat("a", 201),
	} {
		if got, err := refs.Parse(text); !errors.Is(err, refs.ErrSyntax) {
			t.Errorf("Parse(%q) = %#v, %v", text, got, err)
		}
	}
}

// history tells states apart by time: turn N begins at 10N and ends at 10N+5.
type history struct {
	head  int
	turns []objects.Turn
}

const headTime = 999

func (h history) Head() (int, objects.Moment) { return h.head, objects.Moment{Time: headTime} }

func (h history) Turn(number int) (objects.Turn, bool, error) {
	i := slices.IndexFunc(h.turns, func(t objects.Turn) bool { return t.Number == number })
	if i < 0 {
		return objects.Turn{}, false, nil
	}
	turn := h.turns[i]
	turn.Base.Time, turn.End.Time = int64(10*number), int64(10*number+5)
	return turn, true, nil
}

func (h history) Tagged(name string) (int, error) {
	for _, turn := range h.turns {
		if slices.Contains(turn.Tags, name) {
			return turn.Number, nil
		}
	}
	return 0, nil
}

func (h history) Keyed(session, key string) (numbers []int, _ error) {
	for _, turn := range h.turns {
		if turn.Key == key && (session == "" || session == turn.Session) {
			numbers = append(numbers, turn.Number)
		}
	}
	return numbers, nil
}

func TestResolve(t *testing.T) {
	changed := objects.ChangeList{Visible: 1}
	h := history{head: 7, turns: []objects.Turn{
		{Number: 1},
		{Number: 2, Parent: 1, Session: "a", Key: "k", Changes: changed},
		{Number: 3, Parent: 2, Tags: []string{"tagged"}},
		{Number: 4, Parent: 3, Changes: changed}, // undone by 5
		{Number: 5, Parent: 4, Kind: objects.CheckoutTurn, Aside: true, MovedTo: 3, Changes: changed},
		{Number: 6, Parent: 3, Session: "b", Key: "k", Changes: changed},
		{Number: 7, Parent: 6, Session: "a", Key: "idle"},
	}}
	// A zero turn or time is an unknown ref.
	for _, c := range []struct {
		ref, session string
		turn         int
		time         int64
		head         int
	}{
		{"turn", "", 6, headTime, 7}, {"turn~1", "", 3, 60, 3}, {"turn~2", "", 2, 30, 2}, {"turn~3", "", 1, 20, 1},
		{"turn~4", "", 0, 10, 1}, {"turn~5", "", 0, 0, 0},
		{"7", "", 7, 75, 7}, {"7~1", "", 6, 70, 6}, {"7~2", "", 3, 60, 3}, {"4", "", 4, 45, 4}, {"5", "", 5, 55, 3}, {"8", "", 0, 0, 0},
		{"tagged", "", 3, 35, 3}, {"untagged", "", 0, 0, 0},
		{"key:idle", "", 7, 75, 7}, {"key:k", "", 0, 0, 0}, {"key:k", "b", 6, 65, 6}, {"key:idle", "b", 0, 0, 0},
		{"turn", "a", 2, 25, 2}, {"turn~1", "a", 0, 20, 1}, {"turn", "nobody", 0, 0, 0},
	} {
		ref, err := refs.Parse(c.ref)
		if err != nil {
			t.Fatal(err)
		}
		resolver := refs.Resolver{History: h, Session: c.session}
		if turn, err := resolver.Turn(ref); turn.Number != c.turn || errors.Is(err, refs.ErrUnknown) != (c.turn == 0) {
			t.Errorf("%+v: as a turn it is %d, %v", c, turn.Number, err)
		}
		if state, err := resolver.State(ref); state.Time != c.time || state.Head != c.head || errors.Is(err, refs.ErrUnknown) != (c.time == 0) {
			t.Errorf("%+v: as a state it is of time %d with head %d, %v", c, state.Time, state.Head, err)
		}
	}
	for _, ref := range []refs.Ref{{Number: 2, Change: 1}, {Number: 2, Onward: true}} {
		if _, err := (refs.Resolver{History: h}).State(ref); !errors.Is(err, refs.ErrSyntax) {
			t.Errorf("%s as a state: %v", ref, err)
		}
	}
}

func TestAMissingAncestorIsDamage(t *testing.T) {
	h := history{head: 3, turns: []objects.Turn{{Number: 1}, {Number: 3, Parent: 2}}}
	if turn, err := (refs.Resolver{History: h}).Turn(refs.Ref{}); !errors.Is(err, cas.ErrDamaged) {
		t.Errorf("got turn %d, %v", turn.Number, err)
	}
}
