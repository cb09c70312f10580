package turnlog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/refs"
	"github.com/undo-engine/undo/turnlog/workspace"
	"github.com/undo-engine/undo/turnlog/worktree"
)

func usage(hint, format string, args ...any) error {
	return &Error{CodeUsage, fmt.Sprintf(format, args...), hint}
}

func noHistory(ws workspace.Workspace) error {
	return &Error{CodeNoHistory, fmt.Sprintf("nothing is recorded for %q", ws.Root),
		"`undo snapshot` records the first turn; `undo workspaces` lists the folders that have a history"}
}

// explain turns any error into an [*Error] that names the next step.
func explain(ws workspace.Workspace, err error) error {
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	for _, finished := range []error{context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, finished) {
			return finished
		}
	}
	message := strings.ReplaceAll(err.Error(), "\n", "; ")
	inWorkspace := fmt.Sprintf("%s (workspace %q)", message, ws.Root)
	switch {
	case is[*workspace.SettingsError](err):
		return &Error{CodeSettings, message, "correct the setting and try again"}
	case is[*worktree.TooLargeError](err):
		return tooLarge(ws, err)
	case is[*cas.NoSpaceError](err), errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return &Error{CodeNoSpace, message + "; nothing was changed",
			fmt.Sprintf("free some space on the disk of %q, or drop old turns with `undo gc --max N`", ws.Home.Dir)}
	case errors.Is(err, cas.ErrNewerFormat):
		return &Error{CodeNewerStore, inWorkspace, "upgrade undo; the store was not touched"}
	case errors.Is(err, cas.ErrDamaged):
		return &Error{CodeDamaged, inWorkspace, "`undo fsck` shows what is affected, and `undo fsck --repair` keeps all that is whole"}
	case errors.Is(err, refs.ErrSyntax):
		return &Error{CodeUsage, message, "a ref is a turn's number, a tag, key:K or turn, with ~N to go back"}
	case errors.Is(err, refs.ErrUnknown):
		return &Error{CodeUnknownRef, strings.Replace(message, refs.ErrUnknown.Error()+": ", "", 1), "`undo log --all` lists every turn"}
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return &Error{CodeFailed, message, fmt.Sprintf("undo must be able to read the workspace and to write in %q, which a sandbox may forbid", ws.Home.Dir)}
	}
	return &Error{Code: CodeFailed, Message: message}
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

func tooLarge(ws workspace.Workspace, err error) *Error {
	large, _ := errors.AsType[*worktree.TooLargeError](err)
	if ws.Unbounded() {
		return &Error{CodeTooLarge, fmt.Sprintf("%q is too wide to record whole; %s", ws.Root, large.Largest), "run undo in a project's folder"}
	}
	return &Error{CodeTooLarge, fmt.Sprintf("%q has over 1,000,000 files or 20 GiB; %s", ws.Root, large.Largest),
		"list the folders that need no history in .undoignore"}
}

func failure(hint, format string, args ...any) error {
	return &Error{CodeFailed, fmt.Sprintf(format, args...), hint}
}

func quote(text string) string { return fmt.Sprintf("%q", text) }
