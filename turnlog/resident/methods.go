package resident

import (
	"context"
	"io"

	"github.com/undo-engine/undo/turnlog"
)

func (c *client) Snapshot(ctx context.Context, req turnlog.SnapshotRequest) (turnlog.RecordResult, error) {
	return call(ctx, c, opSnapshot, req, nil)
}

func (c *client) Begin(ctx context.Context, req turnlog.BeginRequest) (turnlog.RecordResult, error) {
	return call(ctx, c, opBegin, req, nil)
}

func (c *client) End(ctx context.Context, req turnlog.EndRequest) (turnlog.RecordResult, error) {
	return call(ctx, c, opEnd, req, nil)
}

func (c *client) ToolBegin(ctx context.Context, req turnlog.ToolRequest) (turnlog.RecordResult, error) {
	return call(ctx, c, opToolBegin, req, nil)
}

func (c *client) ToolEnd(ctx context.Context, req turnlog.ToolRequest) (turnlog.RecordResult, error) {
	return call(ctx, c, opToolEnd, req, nil)
}

func (c *client) Warm(ctx context.Context, req turnlog.WarmRequest) (turnlog.WarmResult, error) {
	return call(ctx, c, opWarm, req, nil)
}

func (c *client) Tag(ctx context.Context, req turnlog.TagRequest) (turnlog.TagResult, error) {
	return call(ctx, c, opTag, req, nil)
}

func (c *client) Log(ctx context.Context, req turnlog.LogRequest) (turnlog.LogResult, error) {
	return call(ctx, c, opLog, req, nil)
}

func (c *client) Show(ctx context.Context, req turnlog.ShowRequest) (turnlog.ShowResult, error) {
	return call(ctx, c, opShow, req, nil)
}

func (c *client) Status(ctx context.Context, req turnlog.StatusRequest) (turnlog.StatusResult, error) {
	return call(ctx, c, opStatus, req, nil)
}

func (c *client) Diff(ctx context.Context, req turnlog.DiffRequest) (turnlog.DiffResult, error) {
	return call(ctx, c, opDiff, req, nil)
}

func (c *client) Cat(ctx context.Context, req turnlog.CatRequest, out io.Writer) (turnlog.CatResult, error) {
	return call(ctx, c, opCat, req, out)
}

func (c *client) Checkout(ctx context.Context, req turnlog.CheckoutRequest) (turnlog.RestoreResult, error) {
	return call(ctx, c, opCheckout, req, nil)
}

func (c *client) Revert(ctx context.Context, req turnlog.RevertRequest) (turnlog.RestoreResult, error) {
	return call(ctx, c, opRevert, req, nil)
}

func (c *client) Redo(ctx context.Context, req turnlog.RedoRequest) (turnlog.RestoreResult, error) {
	return call(ctx, c, opRedo, req, nil)
}

func (c *client) GC(ctx context.Context, req turnlog.GCRequest) (turnlog.GCResult, error) {
	return call(ctx, c, opGC, req, nil)
}

func (c *client) Forget(ctx context.Context, req turnlog.ForgetRequest) (turnlog.ForgetResult, error) {
	return call(ctx, c, opForget, req, nil)
}

func (c *client) Fsck(ctx context.Context, req turnlog.FsckRequest) (turnlog.FsckResult, error) {
	return call(ctx, c, opFsck, req, nil)
}
