package turnlog_test

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/undo-engine/undo/cas/space"
	"github.com/undo-engine/undo/turnlog"
	"github.com/undo-engine/undo/turnlog/workspace"
)

// rig is an engine whose clock the test moves.
type rig struct {
	*testing.T
	*turnlog.Engine
	ws  workspace.Workspace
	now time.Time
}

func newRig(t *testing.T, config string) *rig {
	t.Parallel()
	home := workspace.Home{Dir: t.TempDir()}
	must(0, os.WriteFile(home.ConfigFile(), []byte(config), 0o600))
	r := &rig{T: t, ws: must(home.At(t.TempDir())), now: time.Now()}
	r.Engine = must(turnlog.Open(t.Context(), r.ws, turnlog.Options{Now: func() time.Time { return r.now }}))
	t.Cleanup(func() { must(0, r.Close()) })
	r.snapshot()
	return r
}

func (r *rig) wait(d time.Duration) { r.now = r.now.Add(d) }

func (r *rig) write(name, content string) {
	must(0, os.WriteFile(filepath.Join(r.ws.Root, name), []byte(content), 0o644))
}

func (r *rig) snapshot() { must(r.Snapshot(r.Context(), turnlog.SnapshotRequest{})) }

func (r *rig) begin(session string) int {
	return must(r.Begin(r.Context(), turnlog.BeginRequest{Session: session})).Turn.Number
}

func (r *rig) end(session string) { must(r.End(r.Context(), turnlog.EndRequest{Session: session})) }

// owns fails unless the turn's changes are these; a "?" marks an unsure one.
func (r *rig) owns(turn int, want ...string) {
	r.Helper()
	var got []string
	for _, c := range must(r.Show(r.Context(), turnlog.ShowRequest{Ref: fmt.Sprint(turn)})).Changes {
		if c.Unsure {
			c.Path += "?"
		}
		got = append(got, c.Path)
	}
	if !slices.Equal(got, want) {
		r.Errorf("turn %d holds %q, want %q", turn, got, want)
	}
}

func (r *rig) kept() (numbers []int) {
	for _, turn := range must(r.Log(r.Context(), turnlog.LogRequest{All: true})).Turns {
		numbers = append(numbers, turn.Number)
	}
	return numbers
}

func TestAStaleTurnNoLongerCountsAgainstOthers(t *testing.T) {
	r := newRig(t, "")
	lost := r.begin("lost")
	r.wait(9 * time.Minute)
	early := r.begin("busy")
	r.write("a", "")
	r.end("busy")
	r.wait(2 * time.Minute)
	late := r.begin("busy")
	r.write("b", "")
	r.end("busy")

	r.owns(lost, "a?")
	r.owns(early, "a?")
	r.owns(late, "b")
}

func TestALongTurnOwnsWhatItsOwnEndSees(t *testing.T) {
	r := newRig(t, "")
	long := r.begin("long")
	r.wait(3 * time.Hour)
	r.write("a", "")
	r.end("long")
	r.owns(long, "a")
}

func TestATurnThatLostItsEndDoesNotClaimThePersonsWork(t *testing.T) {
	r := newRig(t, "")
	lost := r.begin("lost")
	r.wait(25 * time.Hour)
	r.write("overnight", "")
	r.begin("next")
	r.end("next")
	r.write("later", "")
	next := must(r.Begin(t.Context(), turnlog.BeginRequest{Session: "next"})).Turn

	r.owns(lost, "overnight?")
	if next.Edits.Added != 1 {
		t.Errorf("once the lost turn has lapsed, the person's edits are %+v", next.Edits)
	}
}

func TestAClockThatGoesBackKeepsHistoryInOrder(t *testing.T) {
	r := newRig(t, "")
	r.wait(-time.Hour)
	r.write("a", "")
	r.snapshot()
	turns := must(r.Log(t.Context(), turnlog.LogRequest{})).Turns
	if !turns[0].Ended.After(turns[1].Ended) {
		t.Errorf("turn 2 ended at %v, turn 1 at %v", turns[0].Ended, turns[1].Ended)
	}
}

func TestTrimmingSparesRecentSessionsAndRestores(t *testing.T) {
	r := newRig(t, "max_turns = 3")
	snapshots := func(count int) {
		for range count {
			r.write("a", rand.Text())
			r.snapshot()
		}
	}
	r.begin("chat") // 2
	r.write("b", "")
	r.end("chat")
	must(r.Revert(t.Context(), turnlog.RevertRequest{})) // 3
	must(r.Revert(t.Context(), turnlog.RevertRequest{})) // 4
	snapshots(5)
	if got, want := r.kept(), []int{9, 8, 7, 4, 3, 2}; !slices.Equal(got, want) {
		t.Errorf("kept %v, want %v", got, want)
	}
	r.wait(15 * 24 * time.Hour)
	snapshots(1)
	if got, want := r.kept(), []int{10, 9, 8, 4}; !slices.Equal(got, want) {
		t.Errorf("two weeks on, kept %v, want %v: the newest and the redo point", got, want)
	}
}

func TestUpkeepReturnsTheSpaceOfTrimmedTurns(t *testing.T) {
	r := newRig(t, "max_turns = 1")
	noise := make([]byte, 3<<20)
	for range 6 {
		must(rand.Read(noise))
		r.write("noise", string(noise))
		r.snapshot()
	}
	if !r.ReclaimDue() {
		t.Fatal("no upkeep is due")
	}
	must(0, r.Upkeep(t.Context()))
	if used, _ := space.Used(r.ws.StoreDir()); used > 7<<20 || r.ReclaimDue() {
		t.Errorf("the store takes %d bytes for one turn's two versions", used)
	}
	if result := must(r.Checkout(t.Context(), turnlog.CheckoutRequest{Ref: "turn~1"})); len(result.Files) != 1 || result.Incomplete {
		t.Errorf("checkout: %+v", result)
	}
}

func TestARestoreCanTellMoreSessionsThanOneTransactionHolds(t *testing.T) {
	r := newRig(t, "max_turns = 1000")
	const sessions = 260
	name := func(i int) string { return fmt.Sprintf("%0500d", i) }
	for i := range sessions {
		must(r.Begin(t.Context(), turnlog.BeginRequest{Session: name(i), Label: strings.Repeat("long ", 400)}))
		for j := range 6 {
			r.write(fmt.Sprintf("%0250d", j), name(i))
		}
		r.end(name(i))
	}
	if result := must(r.Checkout(t.Context(), turnlog.CheckoutRequest{Ref: "1"})); result.Incomplete {
		t.Fatalf("warnings: %q", result.Warnings)
	}
	if note := must(r.Begin(t.Context(), turnlog.BeginRequest{Session: name(0)})).Note; note == nil || note.Total != 6 {
		t.Errorf("the first session's note is %+v", note)
	}
}
