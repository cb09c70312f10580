//go:build unix

package resident

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"syscall"
)

// detached keeps a child clear of the terminal's and the host's signals.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// shortPrivateDir is for a socket whose own path would be too long. It does not
// depend on TMPDIR, which differs between the hosts that must meet there.
func shortPrivateDir() (string, error) {
	dir := fmt.Sprintf("/tmp/undo-%d", os.Geteuid())
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return "", err
	}
	info, err := os.Lstat(dir)
	if err == nil && (info.Mode() != os.ModeDir|0o700 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid()) {
		err = fmt.Errorf("%s is not a private directory of this user", dir)
	}
	return dir, err
}

// peerPID returns the process at the other end, or zero.
func peerPID(conn *net.UnixConn) (pid int) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { pid = socketPeer(int(fd)) })
	}
	return pid
}

// closeInherited keeps the caller's other descriptors, such as a pipe that it
// waits on, from passing to a child.
func closeInherited() {
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
}
