package resident

import (
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

// detached keeps a child clear of the console and its Ctrl-C.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}

// shortPrivateDir is for a socket whose own path would be too long. Each user
// has their own temporary directory here.
func shortPrivateDir() (string, error) { return os.TempDir(), nil }

// peerPID returns zero: the process at the other end is not known.
func peerPID(*net.UnixConn) int { return 0 }

// closeInherited has nothing to do: a child gets only the handles that it is given.
func closeInherited() {}
