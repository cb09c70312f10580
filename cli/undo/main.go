// Command undo records what agents and commands do to a folder, and takes it
// back. Run "undo help" for the commands.
package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"github.com/undo-engine/undo/cli"
)

func main() {
	if os.Getenv("GOGC") == "" {
		postponeFirstCollection()
	}
	os.Exit(cli.Main(os.Args[1:]))
}

// postponeFirstCollection lets the heap reach 64 MB instead of 4 before it is
// first collected. Opening the store alone passes 4, and most commands then
// exit without ever needing a collection.
func postponeFirstCollection() {
	usual := debug.SetGCPercent(1600)
	// The sentinel is a pointer, or it could share a block with something alive.
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
