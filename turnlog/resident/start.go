package resident

import (
	"context"
	"os"
	"os/exec"
	"runtime/debug"
	"time"

	"github.com/undo-engine/undo/turnlog/workspace"
)

// startWithin is how long a client waits for a resident that it has started.
const startWithin = 2 * time.Second

// start launches a resident and returns a link to it, or to the one that won
// the race. It returns nil if none comes up.
func start(ctx context.Context, ws workspace.Workspace) *link {
	if launch(ws) != nil {
		return nil
	}
	for began := time.Now(); time.Since(began) < startWithin && ctx.Err() == nil; time.Sleep(time.Millisecond + time.Since(began)/20) {
		if l := dial(ctx, ws); l != nil {
			return l
		}
	}
	return nil
}

// launch goes through a middle process that exits at once, since some hosts
// kill all descendants of a hook that has timed out.
func launch(ws workspace.Workspace, env ...string) error {
	middle, err := watchCommand(ws, "--detach")
	if err != nil {
		return err
	}
	middle.Env = append(middle.Env, env...)
	return middle.Run()
}

// Detach is the middle process: it starts [Serve] in a process of its own, and
// does not wait for it.
func Detach(ws workspace.Workspace) error {
	server, err := watchCommand(ws, "--serve")
	if err == nil {
		closeInherited()
		err = server.Start()
	}
	if err != nil {
		return err
	}
	return server.Process.Release()
}

// watchCommand holds on to none of the caller's streams, nor to its directory.
func watchCommand(ws workspace.Workspace, flag string) (*exec.Cmd, error) {
	program, err := os.Executable()
	if info, ok := debug.ReadBuildInfo(); !ok || info.Main.Path != module {
		program, err = exec.LookPath("undo") // this program only links the engine
	}
	command := exec.Command(program, "-C", ws.Root, "watch", flag)
	command.Dir, command.SysProcAttr = string(os.PathSeparator), detached()
	command.Env = append(os.Environ(), "UNDO_HOME="+ws.Home.Dir)
	return command, err
}
