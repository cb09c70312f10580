//go:build !linux

package worktree

import (
	"context"

	"github.com/undo-engine/undo/turnlog/worktree/disk"
)

// watcher knows nothing: only Linux's events come with a barrier.
type watcher struct{}

func newWatcher(string) *watcher { return nil }

func (*watcher) add(disk.Dir, string, uint64) bool { return false }
func (*watcher) drain(*suspects) bool              { return false }
func (*watcher) await(ctx context.Context)         { <-ctx.Done() }
func (*watcher) stop(string)                       {}
func (*watcher) state() (int, string)              { return 0, "files are watched only on Linux" }
