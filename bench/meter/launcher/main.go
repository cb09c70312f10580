// Command launcher starts and times commands for the harness. Start at [meter.Launcher].
package main

import (
	"os"

	"github.com/undo-engine/undo/bench/meter"
)

func main() { meter.Serve(os.Args[1]) }
