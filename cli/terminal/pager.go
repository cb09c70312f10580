package terminal

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"os/signal"

	"github.com/undo-engine/undo/cli/render"
)

// Page prints a page, through the pager if it is taller than the terminal.
func (s *Stream) Page(page render.Page) {
	_, height := s.Size()
	if !s.controls || height == 0 || len(page) < height || !s.runPager(page) {
		s.Print(page)
	}
}

// runPager reports whether a pager showed the page.
func (s *Stream) runPager(page render.Page) bool {
	command := pagerCommand()
	if command == "" {
		return false
	}
	pager := exec.Command("sh", "-c", command)
	pager.Stdin, pager.Stdout, pager.Stderr = bytes.NewReader(page.Bytes(s.Colour())), s.file, os.Stderr
	// R passes colours on, and X leaves the text on the screen afterwards.
	pager.Env = append([]string{"LESS=FRX"}, os.Environ()...)

	// Ctrl-C is the pager's. Exiting under it would leave it fighting the shell for the terminal.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)

	err := pager.Run()
	if exit, ran := errors.AsType[*exec.ExitError](err); ran {
		const cannotRun, notFound = 126, 127
		return exit.ExitCode() != cannotRun && exit.ExitCode() != notFound
	}
	return err == nil
}

func pagerCommand() string {
	for _, name := range []string{"UNDO_PAGER", "PAGER"} {
		if command, set := os.LookupEnv(name); set {
			return command
		}
	}
	if _, err := exec.LookPath("less"); err != nil {
		return ""
	}
	return "less -R"
}
