package turnlog_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/undo-engine/undo/turnlog"
	"github.com/undo-engine/undo/turnlog/workspace"
)

// An agent edits one line and the person another. Reverting the agent's turn
// keeps the person's edit.
func Example() {
	ctx := context.Background()
	scratch := must(os.MkdirTemp("", "undo-example"))
	defer os.RemoveAll(scratch)

	home := workspace.Home{Dir: filepath.Join(scratch, "home")} // or workspace.DefaultHome()
	ws := must(home.At(must(os.MkdirTemp(scratch, "project"))))
	list := filepath.Join(ws.Root, "list.txt")
	write := func(text string) { must(0, os.WriteFile(list, []byte(text), 0o644)) }

	engine := must(turnlog.Open(ctx, ws, turnlog.Options{}))
	defer engine.Close()

	write("apples\nbread\ncheese\n")
	must(engine.Begin(ctx, turnlog.BeginRequest{Session: "chat", Label: "shout the first item"}))
	write("APPLES\nbread\ncheese\n")
	must(engine.End(ctx, turnlog.EndRequest{Session: "chat"}))

	write("APPLES\nbread\ncheese\ndates\n")

	result := must(engine.Revert(ctx, turnlog.RevertRequest{Ref: "turn"}))
	fmt.Println(result.Files[0].Action, result.Files[0].Path)
	fmt.Printf("%s", must(os.ReadFile(list)))
	// Output:
	// merged list.txt
	// apples
	// bread
	// cheese
	// dates
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
