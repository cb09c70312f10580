package resident

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/turnlog/workspace"
)

// maxSocketPath is what every system allows.
const maxSocketPath = 100

// socketPath lies in a directory that only its owner can enter.
func socketPath(ws workspace.Workspace) (string, error) {
	path := ws.RunFile("sock")
	if len(path) <= maxSocketPath {
		return path, nil
	}
	dir, err := shortPrivateDir()
	return filepath.Join(dir, fmt.Sprintf("%.20s.sock", cas.Sum([]byte(path)))), err
}

// listen must be called with the store's lock held.
func listen(ws workspace.Workspace) (*net.UnixListener, error) {
	path, err := socketPath(ws)
	if err != nil {
		return nil, err
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// link is a connection on which a resident has greeted.
type link struct {
	*net.UnixConn
	in *bufio.Reader
	// ours is set if the resident is of this build.
	ours bool
}

// dial returns nil if no resident answers. It kills one that is stuck.
func dial(ctx context.Context, ws workspace.Workspace) *link {
	path, err := socketPath(ws)
	if err != nil {
		return nil
	}
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: path, Net: "unix"})
	if err != nil {
		return nil
	}
	l := &link{UnixConn: conn, in: bufio.NewReader(conn)}
	want := greeting()
	defer context.AfterFunc(ctx, func() { _ = l.Close() })()
	_ = l.SetReadDeadline(time.Now().Add(greetWithin))
	line, err := l.in.ReadSlice('\n')
	if err != nil {
		l.fail(err)
		return nil
	}
	l.ours = string(line) == want
	return l
}

// fail closes the link. If the cause is silence, it kills the resident, whose
// store is made to survive that.
func (l *link) fail(cause error) {
	if pid := peerPID(l.UnixConn); errors.Is(cause, os.ErrDeadlineExceeded) && pid > 0 && pid != os.Getpid() {
		if process, err := os.FindProcess(pid); err == nil {
			_ = process.Kill()
		}
	}
	_ = l.Close()
}

// stop asks the resident to exit, and waits until it has released the store.
func (l *link) stop(ctx context.Context) error {
	defer context.AfterFunc(ctx, func() { _ = l.Close() })()
	_, err := l.Write([]byte{stopByte})
	for err == nil {
		_ = l.SetReadDeadline(time.Now().Add(silenceOver))
		_, err = l.in.ReadByte() // heartbeats, then the end
	}
	l.fail(err)
	return ctx.Err()
}

// Stop ends the workspace's resident process, and reports whether there was one.
func Stop(ctx context.Context, ws workspace.Workspace) (stopped bool, err error) {
	l := dial(ctx, ws)
	if l == nil {
		return false, ctx.Err()
	}
	return true, l.stop(ctx)
}
