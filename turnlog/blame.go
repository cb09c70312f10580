package turnlog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/undo-engine/undo/objects"
)

// blame knows who else changed each path since the targets began. It reads
// their changes only once a clash needs them.
type blame struct {
	*restoration
	who map[string][]string
}

// of returns the end of a sentence, such as ", by turn 15".
func (b *blame) of(path string) (string, error) {
	if b.who == nil {
		if err := b.load(); err != nil {
			return "", err
		}
	}
	who := b.who[path]
	if len(who) == 0 {
		return "", nil
	}
	if len(who) > 3 {
		who = append(who[:3:3], "others")
	}
	return ", by " + strings.Join(who, " and "), nil
}

func (b *blame) load() error {
	b.who = make(map[string][]string)
	add := func(changes []objects.Change, who string) {
		for _, c := range changes {
			if !slices.Contains(b.who[c.Path], who) {
				b.who[c.Path] = append(b.who[c.Path], who)
			}
		}
	}
	add(b.edits, "your own edit")
	for _, turn := range b.overtaken {
		if !b.isTarget(turn) {
			changes, err := b.changes(turn.Changes)
			if err != nil {
				return err
			}
			add(changes, fmt.Sprintf("turn %d", turn.Number))
		}
		if turn.Base.Time > b.since.Time {
			edits, err := b.changes(turn.Edits)
			if err != nil {
				return err
			}
			add(edits, fmt.Sprintf("your own edit before turn %d", turn.Number))
		}
	}
	return nil
}
