// Command undo records what agents and commands do to a folder, and takes it
// back. Run "undo help" for the commands.
package main

import (
	"os"

	"github.com/undo-engine/undo/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
