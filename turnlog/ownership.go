package turnlog

import (
	"cmp"
	"slices"
	"time"

	"github.com/undo-engine/undo/objects"
)

const (
	// staleAfter is how long a turn or call counts against other sessions'. One
	// that is older has most likely lost its end.
	staleAfter = int64(10 * time.Minute)
	// lapseAfter is the silence after which any operation closes a session's turn.
	lapseAfter = int64(24 * time.Hour)
	maxLapsed  = 32
	// maxOpen bounds the sessions with an open turn; the oldest lapse first.
	maxOpen = 128
)

// claim is one session's case for having made a change.
type claim struct {
	*activity
	call   *call // nil for the turn itself
	since  int64
	unsure bool
}

// settle looks at the workspace, gives each change to its owners, and closes
// what the operation ends. It returns every change, and the person's own among
// them. Speaker is the session that is calling, if one is.
func (tx *txn) settle(speaker string, how look) (changes, personal []objects.Change, err error) {
	for i, a := range tx.state.Open {
		if a.Session == speaker {
			a.Heard = tx.now
		} else if tx.now-a.Heard > lapseAfter || i < len(tx.state.Open)-maxOpen {
			a.close(abandoned)
		}
	}
	if changes, err = tx.observe(how); err != nil {
		return nil, nil, err
	}

	owned := make(map[*activity][]objects.Change)
	unnamed := tx.unnamedOwners(speaker)
	named := tx.namedPaths()
	for _, change := range changes {
		if change.Before == objects.Mark(objects.TooBig, false) && change.After.Kind == objects.Absent {
			tx.warn("%q is gone, and undo cannot bring it back: it was over max_file_size.", change.Path)
		}
		owners := tx.namedOwners(named, change, unnamed)
		for _, owner := range owners {
			owned[owner.activity] = append(owned[owner.activity], owner.sign(change))
		}
		if len(owners) == 0 && change.Visible() {
			personal = append(personal, change)
		}
	}
	for _, a := range tx.state.Open {
		if a.Session != speaker && a.fate == goesOn && tx.state.Seen.Tree == tx.left.Tree {
			continue
		}
		outside, err := tx.outsideChanges(a)
		if err != nil {
			return nil, nil, err
		}
		if err := tx.advance(a, append(owned[a], tx.dated(outside)...)); err != nil {
			return nil, nil, err
		}
	}
	tx.state.Open = slices.DeleteFunc(tx.state.Open, func(a *activity) bool { return !a.TurnOpen && len(a.Calls) == 0 })
	return changes, personal, nil
}

// close ends the turn one way or the other. Calls that are still open have not
// had their own end.
func (a *activity) close(how fate) {
	a.fate = how
	for _, c := range a.Calls {
		c.fate = abandoned
	}
}

func (c claim) sign(change objects.Change) objects.Change {
	if change.Unsure = c.unsure; c.call != nil {
		change.Call, change.Tool = c.call.ID, c.call.Tool
	}
	return change
}

// advance records an activity's changes, and drops what has closed.
func (tx *txn) advance(a *activity, changes []objects.Change) error {
	turn, err := tx.edit(a.Turn)
	if err != nil {
		return err
	}
	turn.End = tx.state.Seen
	a.TurnOpen = a.TurnOpen && a.fate == goesOn
	var running []*call
	for _, c := range a.Calls {
		switch c.fate {
		case goesOn:
			running = append(running, c)
		case abandoned:
			s, err := tx.session(a.Session)
			if err != nil {
				return err
			}
			s.Lapsed = newestCalls(append(s.Lapsed, c), maxLapsed)
		}
	}
	a.Calls = running
	return tx.extend(&turn.Changes, changes)
}

// unnamedOwners returns the owners of a change to a path that no call named.
func (tx *txn) unnamedOwners(speaker string) []claim {
	var owners, stale, betweenCalls []claim
	fresh := 0
	for _, a := range tx.state.Open {
		c, writing := a.shellClaim()
		switch {
		case writing && !tx.stale(c):
			owners, fresh = append(owners, c), fresh+1
		case writing && a.Session == speaker:
			owners = append(owners, c)
		case writing:
			stale = append(stale, claim{activity: a, call: c.call, unsure: true})
		case a.TurnOpen:
			betweenCalls = append(betweenCalls, claim{activity: a, since: a.Heard, unsure: true})
		}
	}
	for i, c := range owners {
		rivals := fresh
		if !tx.stale(c) {
			rivals--
		}
		owners[i].unsure = c.unsure || rivals > 0
	}
	if len(owners) > 0 {
		return owners
	}
	return append(stale, tx.likeliest(betweenCalls)...)
}

func (tx *txn) stale(c claim) bool { return tx.now-c.since > staleAfter }

// likeliest returns the claims that are not stale, or else the newest.
func (tx *txn) likeliest(claims []claim) []claim {
	if fresh := slices.DeleteFunc(slices.Clone(claims), tx.stale); len(fresh) > 0 || len(claims) == 0 {
		return fresh
	}
	return []claim{slices.MaxFunc(claims, func(a, b claim) int { return cmp.Compare(a.since, b.since) })}
}

// shellClaim reports whether the session may be writing anywhere: in a shell
// call, or in a turn whose calls are not reported.
func (a *activity) shellClaim() (c claim, writing bool) {
	c = claim{activity: a, unsure: true}
	if a.TurnOpen && !a.Tools {
		writing, c.since, c.unsure = true, a.Since, a.fate == abandoned
	}
	for _, shell := range a.Calls {
		if shell.Shell {
			writing, c.since, c.unsure = true, max(c.since, shell.Since), c.unsure && shell.fate == abandoned
			c.call = likelier(c.call, shell)
		}
	}
	return c, writing
}

// likelier picks between two calls of one session: the one that is ending, or
// else the later.
func likelier(earlier, later *call) *call {
	if earlier != nil && earlier.fate == ends {
		return earlier
	}
	return later
}

// namings are the open calls, by the paths that they name and by the
// directories above those.
type namings struct{ exact, above map[string][]claim }

func (tx *txn) namedPaths() namings {
	n := namings{make(map[string][]claim), make(map[string][]claim)}
	for _, a := range tx.state.Open {
		for _, c := range a.Calls {
			naming := claim{activity: a, call: c, since: c.Since}
			for _, path := range c.Paths {
				n.exact[path] = append(n.exact[path], naming)
				for dir, _ := objects.Split(path); dir != ""; dir, _ = objects.Split(dir) {
					n.above[dir] = append(n.above[dir], naming)
				}
			}
		}
	}
	return n
}

// namedOwners returns the calls that named a change's path, or else unnamed.
func (tx *txn) namedOwners(n namings, change objects.Change, unnamed []claim) []claim {
	if len(n.exact) == 0 {
		return unnamed
	}
	var claims []claim
	if change.After.Kind == objects.Dir && change.Before.Kind != objects.Dir {
		claims = slices.Clone(n.above[change.Path]) // a tool makes the directories that its file needs
	}
	for path := change.Path; path != ""; path, _ = objects.Split(path) {
		claims = append(claims, n.exact[path]...)
	}
	claims = tx.likeliest(claims)
	if len(claims) == 0 || tx.stale(claims[0]) && slices.ContainsFunc(unnamed, func(c claim) bool { return !c.unsure }) {
		return unnamed
	}

	var owners []claim
	for _, c := range claims {
		if i := slices.IndexFunc(owners, func(owner claim) bool { return owner.activity == c.activity }); i >= 0 {
			owners[i].call = likelier(owners[i].call, c.call)
		} else {
			owners = append(owners, c)
		}
	}
	for i := range owners {
		owners[i].unsure = len(owners) > 1
	}
	return owners
}

// outsideChanges looks at the paths outside the workspace that closing calls named.
func (tx *txn) outsideChanges(a *activity) (changes []objects.Change, err error) {
	for _, c := range a.Calls {
		if c.fate == goesOn {
			continue
		}
		for i := range c.Outside {
			seen := &c.Outside[i]
			now, err := tx.engine.files.Probe(tx.ctx, seen.Name, tx.settings.MaxFileSize, tx.sink)
			if err != nil {
				return nil, err
			}
			if now != seen.Node && now.Kind != objects.Dir && seen.Kind != objects.Dir {
				changes = append(changes, claim{call: c}.sign(objects.Change{Path: seen.Name, Before: seen.Node, After: now}))
			}
			seen.Node = now
		}
	}
	return changes, nil
}
