//go:build linux

package format_test

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/turnlog"
	"github.com/undo-engine/undo/turnlog/workspace"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// listing describes files and directories by their quoted paths.
type listing map[string]string

func describeFile(mode int, content []byte) string {
	return fmt.Sprintf("%o %x", mode, sha256.Sum256(content))
}

func describeDir(mode int) string { return fmt.Sprintf("%o directory", mode) }

// list leaves out what no restore brings back: links, and the names that the
// archives use for what is not covered.
func list(t *testing.T, root string) listing {
	found := make(listing)
	check(t, filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		name := strconv.Quote(strings.TrimPrefix(path, root+"/"))
		switch {
		case err != nil || path == root || strings.Contains(name, "uncovered"):
		case info.IsDir():
			found[name] = describeDir(int(info.Mode().Perm()))
		case info.Mode().IsRegular():
			found[name] = describeFile(int(info.Mode().Perm()), must(os.ReadFile(path)))
		}
		return err
	}))
	return found
}

func archiveOf(format int) string { return fmt.Sprintf("../testdata/format%d.zip", format) }

// unpack returns an empty workspace with the archive's store, and what each turn left.
func unpack(t *testing.T, format int) (ws workspace.Workspace, turns map[int]listing) {
	archive := must(zip.OpenReader(archiveOf(format)))
	defer archive.Close()
	ws = workspace.Workspace{Home: workspace.Home{Dir: t.TempDir()}, Root: workspace.Resolve(t.TempDir())}
	check(t, os.CopyFS(ws.StoreDir(), must(fs.Sub(archive, "store"))), json.Unmarshal(must(fs.ReadFile(archive, "turns.json")), &turns))
	return ws, turns
}

func TestEveryTurnOfEveryFormatRestores(t *testing.T) {
	for format := 1; format <= cas.Format; format++ {
		ctx := t.Context()
		ws, turns := unpack(t, format)
		engine := must(turnlog.Open(ctx, ws, turnlog.Options{}))
		restoreAll := func() {
			if result := must(engine.Fsck(ctx, turnlog.FsckRequest{})); len(result.Damage) > 0 || result.Turns < len(turns) {
				t.Fatalf("format %d: %+v", format, result)
			}
			for _, number := range slices.Sorted(maps.Keys(turns)) {
				result := must(engine.Checkout(ctx, turnlog.CheckoutRequest{Ref: strconv.Itoa(number)}))
				if got := list(t, ws.Root); result.Incomplete || !maps.Equal(got, turns[number]) {
					t.Errorf("format %d, turn %d: got %v, want %v", format, number, got, turns[number])
				}
			}
		}
		restoreAll()
		must(engine.GC(ctx, turnlog.GCRequest{}))
		restoreAll()
		check(t, engine.Close())
	}
}

func TestFormat1KeepsItsMeaning(t *testing.T) {
	ctx := t.Context()
	ws, turns := unpack(t, 1)
	engine := must(turnlog.Open(ctx, ws, turnlog.Options{}))
	defer engine.Close()

	var got []string
	for _, turn := range slices.Backward(must(engine.Log(ctx, turnlog.LogRequest{All: true})).Turns) {
		got = append(got, fmt.Sprintf("%d<%d %s %q %q %v %v open=%t", turn.Number, turn.Parent, turn.Kind, turn.Session, turn.Label, turn.Tags, turn.Counts, turn.Open))
	}
	if want := []string{
		`1<0 snapshot "" "first" [start] {0 0 0} open=false`,
		`2<1 turn "a" "edit the notes" [] {0 3 0} open=false`,
		`3<2 run "" "rearrange" [] {3 1 2} open=false`,
		`4<3 snapshot "" "by hand" [middle] {0 3 0} open=false`,
		`5<4 revert "" "revert 2: edit the notes" [] {0 2 0} open=false`,
		`6<5 checkout "" "checkout start" [] {2 4 3} open=false`,
		`7<1 redo "" "redo 6" [] {3 4 2} open=false`,
		`8<5 turn "b" "cut short" [] {1 0 0} open=false`,
		`9<8 turn "b" "still running" [] {0 0 0} open=true`,
	}; !slices.Equal(got, want) {
		t.Errorf("the log is\n%s", strings.Join(got, "\n"))
	}
	for ref, want := range map[string]int{"middle": 4, "key:k1": 2, "turn~1": 5} {
		if got := must(engine.Show(ctx, turnlog.ShowRequest{Ref: ref})).Turn.Number; got != want {
			t.Errorf("%s is turn %d", ref, got)
		}
	}
	var standIn strings.Builder
	must(engine.Cat(ctx, turnlog.CatRequest{Ref: "1", Path: "uncovered/named"}, &standIn))
	_, err := engine.Cat(ctx, turnlog.CatRequest{Ref: "1", Path: "uncovered.secret"}, &standIn)
	if standIn.String() != "before" || err == nil || !strings.Contains(err.Error(), "forgotten") {
		t.Errorf("the stand-in is %q, and the secret gives %v", standIn.String(), err)
	}

	// The change lists still drive a revert, and the session is still told.
	must(engine.Checkout(ctx, turnlog.CheckoutRequest{Ref: "3"}))
	must(engine.Revert(ctx, turnlog.RevertRequest{Ref: "3"}))
	if got := list(t, ws.Root); got[`"src/1.txt"`] != turns[2][`"src/1.txt"`] || got[`"moved"`] != "" {
		t.Errorf("after a revert of turn 3: %v", got)
	}
	if note := must(engine.Begin(ctx, turnlog.BeginRequest{Session: "a"})).Note; note == nil || !slices.Contains(note.Paths, "notes.txt") {
		t.Errorf("the note is %+v", note)
	}
}
