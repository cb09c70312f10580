package turnlog

// CheckoutRequest is the input of [Service.Checkout].
type CheckoutRequest struct {
	Ref     string
	Session string
	// Paths restores only these, as a new turn on top of the head.
	Paths  []string
	DryRun bool
	// Force restores even if another directory has taken the root's place.
	Force bool
}

// RevertRequest is the input of [Service.Revert].
type RevertRequest struct {
	// Ref is a turn, a range such as "14.." or a change such as "14.2". It
	// defaults to "turn".
	Ref string
	// Pending picks, in place of Ref, the newest turn that is neither a
	// restore nor already reverted.
	Pending bool
	// Session limits the revert to that session's turns, and owns the result.
	Session string
	Paths   []string
	DryRun  bool
	// Force puts files back whole instead of merging, and restores even if
	// another directory has taken the root's place.
	Force bool
	// Unsure includes changes that may be somebody else's.
	Unsure bool
	// Outside includes changes outside the workspace.
	Outside bool
}

// RedoRequest is the input of [Service.Redo].
type RedoRequest struct {
	// Session considers only the restores made for that session.
	Session string
	DryRun  bool
	// Force is as for a revert.
	Force bool
}

// RestoreResult is the outcome of a checkout, revert or redo, or the plan of a
// dry run.
type RestoreResult struct {
	Notices
	// Turn is the restore's own turn, or nil in a dry run.
	Turn   *Turn `json:"turn"`
	DryRun bool  `json:"dry_run,omitempty"`
	// Targets are the turns taken back, newest first.
	Targets []Turn `json:"targets,omitempty"`
	// Head is the newest counted turn afterwards, or zero if there is none.
	Head int `json:"head"`
	// Files is sorted by path.
	Files []RestoredFile `json:"files"`
	// Incomplete is set if a file that should have gone back did not.
	Incomplete bool `json:"incomplete,omitempty"`
	// TookBack is the work of the person and of other sessions that a
	// checkout took back.
	TookBack []Work `json:"took_back,omitempty"`
	// NotCovered is as in [Coverage], with what the target did not cover first.
	NotCovered      []Uncovered `json:"not_covered"`
	NotCoveredTotal int         `json:"not_covered_total"`
}

// Action is what a restore did, or would do, with a path.
type Action string

// The actions of a restore.
const (
	Restored Action = "restored"
	Merged   Action = "merged"
	Deleted  Action = "deleted"
	Skipped  Action = "skipped"
	Conflict Action = "conflict"
	Failed   Action = "failed"
)

// Wrote reports whether the action changes the disk.
func (a Action) Wrote() bool { return a == Restored || a == Merged || a == Deleted }

// RestoredFile is one path of a restore.
type RestoredFile struct {
	Path   string `json:"path"`
	Action Action `json:"action"`
	// Reason is why a path was left alone. It never holds file contents.
	Reason string `json:"reason"`
	// Needs is the option that would include the path: "force", "unsure" or
	// "outside".
	Needs string `json:"needs,omitempty"`
	Dir   bool   `json:"directory,omitempty"`
	// LineCounts is filled in a dry run.
	LineCounts
}

// Work is a set of paths that somebody changed.
type Work struct {
	// Session is empty for the person's own edits.
	Session string   `json:"session"`
	Paths   []string `json:"paths"`
}
