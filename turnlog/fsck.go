package turnlog

import "context"

// Fsck implements [Service].
func (e *Engine) Fsck(context.Context, FsckRequest) (FsckResult, error) {
	return FsckResult{}, failure("", "fsck is not available in this build")
}
