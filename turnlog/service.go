package turnlog

import (
	"context"
	"io"
)

// Service is every operation of the engine. [Engine] runs them in this
// process; package resident runs them wherever the store is open.
//
// A ref in a request follows the grammar of package refs. A path in a request
// is absolute, or relative to the workspace root. A path in a result is
// slash-separated and relative to the root, or absolute if it lies outside.
// Every error is an [*Error], or the error of a finished context.
type Service interface {
	// Snapshot records a whole turn that owns every difference since the
	// latest turn or restore.
	Snapshot(context.Context, SnapshotRequest) (RecordResult, error)
	// Begin opens a session's next turn.
	Begin(context.Context, BeginRequest) (RecordResult, error)
	// End closes a session's turn and its calls.
	End(context.Context, EndRequest) (RecordResult, error)
	// ToolBegin reports that a tool is about to run.
	ToolBegin(context.Context, ToolRequest) (RecordResult, error)
	// ToolEnd reports that a tool has finished.
	ToolEnd(context.Context, ToolRequest) (RecordResult, error)
	// Warm stores the workspace's files, so that the next turn starts at
	// once. It records no turn.
	Warm(context.Context, WarmRequest) (WarmResult, error)
	// Tag names a turn.
	Tag(context.Context, TagRequest) (TagResult, error)

	// Log lists turns, newest first.
	Log(context.Context, LogRequest) (LogResult, error)
	// Show lists one turn's changes.
	Show(context.Context, ShowRequest) (ShowResult, error)
	// Status compares the workspace with the latest turn or restore.
	Status(context.Context, StatusRequest) (StatusResult, error)
	// Diff compares two states.
	Diff(context.Context, DiffRequest) (DiffResult, error)
	// Cat copies a recorded file to the writer.
	Cat(context.Context, CatRequest, io.Writer) (CatResult, error)

	// Checkout makes the workspace match a recorded state.
	Checkout(context.Context, CheckoutRequest) (RestoreResult, error)
	// Revert takes back chosen changes and keeps everything else.
	Revert(context.Context, RevertRequest) (RestoreResult, error)
	// Redo takes back the newest restore that is not yet taken back.
	Redo(context.Context, RedoRequest) (RestoreResult, error)

	// GC drops old turns and returns their space to the disk.
	GC(context.Context, GCRequest) (GCResult, error)
	// Forget removes paths from all history and stops covering them.
	Forget(context.Context, ForgetRequest) (ForgetResult, error)
	// Fsck checks that every turn can be restored.
	Fsck(context.Context, FsckRequest) (FsckResult, error)

	io.Closer
}
