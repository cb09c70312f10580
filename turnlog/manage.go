package turnlog

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/undo-engine/undo/cas/durable"
	"github.com/undo-engine/undo/turnlog/workspace"
)

// Attach gives the history of a workspace that has moved to its new folder.
func Attach(ctx context.Context, from, to workspace.Workspace) error {
	switch _, err := os.Stat(to.Root); {
	case !from.HasStore():
		return noHistory(from)
	case err != nil:
		return usage("name the folder that the project has moved to", "%q does not exist", to.Root)
	}
	e, err := Open(ctx, to, Options{})
	if err != nil {
		return err
	}
	if from.Root != to.Root {
		err = e.takeStore(ctx, from)
	}
	if err == nil {
		_, err = transact(ctx, e, "attach", rescues, func(tx *txn) (struct{}, error) {
			tx.state.Root = root{Mode: tx.state.Root.Mode}
			return struct{}{}, tx.commit()
		})
	}
	return explain(to, errors.Join(err, e.Close()))
}

func (e *Engine) takeStore(ctx context.Context, from workspace.Workspace) error {
	if e.ws.HasStore() {
		return failure(fmt.Sprintf("if that one is not needed, remove it first with `undo workspaces remove %s`", quote(e.ws.Root)),
			"%q has a history of its own", e.ws.Root)
	}
	lock, err := lockStore(ctx, from, nil)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := os.Rename(from.StoreDir(), e.ws.StoreDir()); err != nil {
		return err
	}
	return errors.Join(durable.SyncDir(filepath.Dir(e.ws.StoreDir())), e.ws.CreateStoreDir())
}

// Remove deletes a workspace's history. It touches none of the workspace's files.
func Remove(ctx context.Context, ws workspace.Workspace) error {
	if !ws.HasStore() {
		return noHistory(ws)
	}
	lock, err := lockStore(ctx, ws, nil)
	if err != nil {
		return explain(ws, err)
	}
	defer lock.Close()
	// The rename keeps a removal that is cut short from looking like damage.
	doomed := ws.RunFile("removed")
	if err = os.RemoveAll(doomed); err == nil {
		err = os.Rename(ws.StoreDir(), doomed)
	}
	return explain(ws, errors.Join(err, os.RemoveAll(doomed), os.RemoveAll(ws.RunFile("log"))))
}
