package cli

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/undo-engine/undo/cli/render"
	"github.com/undo-engine/undo/turnlog"
)

// Somebody who has typed rm -rf by hand tries "undo" or "undo revert". Both keep
// the deletion, as the person's own edit, and a revert even records it, so that
// "checkout turn" no longer helps. These functions name the way back. That is
// only advice, so they give none on an error.

// missingNow lays out the deletions since the latest turn that counts. A
// question to an agent, though it changes nothing, may have recorded some.
func (in *invocation) missingNow() (page render.Page) {
	status, err := call(in, turnlog.Service.Status, turnlog.StatusRequest{})
	if err == nil && len(status.Open) == 0 { // an open turn may yet own them
		page = in.view().Missing(status.Root, "turn", stillMissing(status.Root, status.Changes))
	}
	log, _ := call(in, turnlog.Service.Log, turnlog.LogRequest{Limit: 1})
	for _, edits := range log.LaterEdits {
		page = append(page, in.missingAmong(edits)...)
	}
	return page
}

// missingAfter lays out the deletions that a restore was the first to see.
func (in *invocation) missingAfter(restore render.Restore) render.Page {
	if restore.Turn == nil || restore.Whole() {
		return nil
	}
	return in.missingAmong(turnlog.OwnEdits{Before: restore.Turn.Number, Counts: restore.Turn.Edits})
}

func (in *invocation) missingAmong(edits turnlog.OwnEdits) render.Page {
	if edits.Counts.Deleted == 0 {
		return nil
	}
	shown, err := call(in, turnlog.Service.Show, turnlog.ShowRequest{Ref: strconv.Itoa(edits.Before)})
	if err != nil {
		return nil
	}
	return in.missingBefore(shown)
}

// missingBefore lays out the deletions among the person's edits before a turn.
func (in *invocation) missingBefore(shown turnlog.ShowResult) render.Page {
	return in.view().Missing(shown.Root, strconv.Itoa(shown.Turn.Number-1), stillMissing(shown.Root, shown.Edits))
}

// stillMissing returns the deleted paths that are absent now. A folder that is
// gone stands for all that was in it.
func stillMissing(root string, changes []turnlog.FileChange) []string {
	known := map[string]bool{}
	gone := func(name string) bool {
		absent, ok := known[name]
		if !ok {
			_, err := os.Lstat(filepath.Join(root, name))
			absent = errors.Is(err, fs.ErrNotExist)
			known[name] = absent
		}
		return absent
	}
	var missing []string
	for _, change := range changes {
		if change.Status != "deleted" {
			continue
		}
		// Going by the folders first spares a stat for each file of a deleted tree.
		top := change.Path
		for top != "." && gone(path.Dir(top)) {
			top = path.Dir(top)
		}
		if gone(top) {
			missing = append(missing, top)
		}
	}
	slices.Sort(missing)
	return slices.Compact(missing)
}
