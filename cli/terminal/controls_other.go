//go:build !windows

package terminal

import "os"

func enableControls(*os.File) bool { return true }
