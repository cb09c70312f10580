package turnlog

import "time"

// Notices is what every result says besides its own subject.
type Notices struct {
	// Root is the workspace.
	Root string `json:"root"`
	// Warnings are whole sentences for the person, such as that a restore was
	// cut short or that git's HEAD moved.
	Warnings []string `json:"warnings,omitempty"`
}

// Turn describes a turn.
type Turn struct {
	Number int `json:"number"`
	// Ref is "turn" or "turn~N" in a log, for a turn that those reach.
	Ref    string `json:"ref,omitempty"`
	Parent int    `json:"parent,omitempty"`
	// Kind is "snapshot", "turn", "run", "checkout", "revert" or "redo".
	Kind    string    `json:"kind"`
	Session string    `json:"session,omitempty"`
	Agent   string    `json:"agent,omitempty"`
	Key     string    `json:"key,omitempty"`
	Label   string    `json:"label"`
	Tags    []string  `json:"tags,omitempty"`
	Began   time.Time `json:"began"`
	// Ended is when the turn ended, or was last seen while open.
	Ended time.Time `json:"ended"`
	// Base and Tree are the hashes of the workspace at those two times.
	Base string `json:"base"`
	Tree string `json:"tree"`

	// Counts sums the turn's changes by path.
	Counts Counts `json:"counts"`
	// Unsure is how many of those paths may be somebody else's work.
	Unsure int `json:"unsure,omitempty"`
	// Edits sums the person's own edits since the turn before.
	Edits Counts `json:"edits,omitzero"`
	// EarlierEdits are, in a log, those that came before the turns that it passes
	// over between this one and the next older.
	EarlierEdits []OwnEdits `json:"earlier_edits,omitempty"`
	// Files holds the first changed paths, if a log was asked for them.
	Files []FileChange `json:"files,omitempty"`
	// Changes holds the first changes, if a log was asked for them, and
	// MoreChanges counts the rest.
	Changes     []Change `json:"changes,omitempty"`
	MoreChanges int      `json:"more_changes,omitempty"`

	// Counted is false for a turn that "turn", "~" and a plain log pass over.
	Counted bool `json:"counted"`
	Open    bool `json:"open,omitempty"`
	// Undone marks, in a log of all turns, one that a checkout or redo left behind.
	Undone bool `json:"undone,omitempty"`
	// RevertedBy is, in a log, the restore that has taken this turn back.
	RevertedBy int `json:"reverted_by,omitempty"`
	// Reverts lists the turns that this restore took back.
	Reverts []int `json:"reverts,omitempty"`
	// Partial marks a restore that a crash cut short.
	Partial bool `json:"partial,omitempty"`
}

// Counts sums changes by what they did to a path.
type Counts struct {
	Added    int `json:"added"`
	Modified int `json:"modified"`
	Deleted  int `json:"deleted"`
}

// Total is the number of changed paths.
func (c Counts) Total() int { return c.Added + c.Modified + c.Deleted }

// OwnEdits sums the person's edits before a turn that a log passes over.
type OwnEdits struct {
	// Before is the turn, whose [ShowResult] lists them.
	Before int    `json:"before"`
	Counts Counts `json:"counts"`
}

// FileChange says how one path differs between two states.
type FileChange struct {
	Path string `json:"path"`
	// Status is "added", "modified" or "deleted".
	Status string `json:"status"`
	// Type is "file", "directory" or "symlink". A directory is listed only if
	// no path below it speaks for it.
	Type string `json:"type"`
}

// Change is one step of a turn.
type Change struct {
	// ID is "14.2" for the second change of turn 14.
	ID string `json:"id"`
	FileChange
	Call    string `json:"call,omitempty"`
	Tool    string `json:"tool,omitempty"`
	Unsure  bool   `json:"unsure,omitempty"`
	Outside bool   `json:"outside,omitempty"`
}

// Coverage says how much of the workspace is protected.
type Coverage struct {
	Files int   `json:"files"`
	Bytes int64 `json:"bytes"`
	// NotCovered holds the first hundred of NotCoveredTotal paths, surprises
	// before ignored directories before ignored files.
	NotCovered      []Uncovered `json:"not_covered"`
	NotCoveredTotal int         `json:"not_covered_total"`
	// NamedOnly is set when only the paths that tools name are recorded.
	NamedOnly bool `json:"named_only,omitempty"`
}

// Uncovered is a path that no restore brings back.
type Uncovered struct {
	// Path ends in a slash for a directory.
	Path string `json:"path"`
	// Reason is "ignored", "too big", "unreadable", "special file", "kept
	// changing", "forgotten", "ignore file unreadable", "too deep", "workspace
	// too large" or "lost to damage".
	Reason string `json:"reason"`
}

// LogRequest is the input of [Service.Log].
type LogRequest struct {
	// Limit is the most turns to list; zero lists all.
	Limit int
	// All adds undone turns, checkouts and turns that do not count.
	All     bool
	Session string
	// Paths keeps the turns and edits that changed one of these, or something below it.
	Paths []string
	// Files and Changes fill those fields of each turn, up to list_files_per_turn.
	Files, Changes bool
}

// LogResult is the outcome of [Service.Log].
type LogResult struct {
	Notices
	// LaterEdits are the person's, recorded since the newest turn in the list.
	LaterEdits []OwnEdits `json:"later_edits,omitempty"`
	Turns      []Turn     `json:"turns"`
}

// ShowRequest is the input of [Service.Show].
type ShowRequest struct {
	// Ref defaults to "turn".
	Ref     string
	Session string
}

// ShowResult is the outcome of [Service.Show].
type ShowResult struct {
	Notices
	Turn    Turn     `json:"turn"`
	Changes []Change `json:"changes"`
	// Edits are the person's own, since the turn before.
	Edits []FileChange `json:"edits,omitempty"`
}

// StatusRequest is the input of [Service.Status].
type StatusRequest struct{}

// StatusResult is the outcome of [Service.Status].
type StatusResult struct {
	Notices
	// Store is the store's directory, and StoreBytes its size on disk.
	Store      string `json:"store"`
	StoreBytes int64  `json:"store_bytes"`
	// Head is nil before the first turn.
	Head *Turn  `json:"head"`
	Open []Turn `json:"open,omitempty"`
	// Changes are the differences that no turn has recorded yet.
	Changes  []FileChange `json:"changes"`
	Coverage Coverage     `json:"coverage"`
	// Busy names a long job that holds the workspace; Changes and Coverage
	// are then empty.
	Busy string `json:"busy,omitempty"`
	// Resident is nil when no resident process is running.
	Resident *Resident `json:"resident"`
}

// Resident describes the resident process.
type Resident struct {
	PID   int       `json:"pid"`
	Since time.Time `json:"since"`
	// Watches is the number of watched directories.
	Watches int `json:"watches"`
	// Polling says why every snapshot stats every file, if it does.
	Polling   string `json:"polling,omitempty"`
	HeapBytes uint64 `json:"heap_bytes"`
}

// DiffRequest is the input of [Service.Diff].
type DiffRequest struct {
	// From defaults to "turn", and To to the workspace as it is now.
	From, To string
	// Turn compares a turn's own changes instead, leaving out other work
	// that overlapped it. From and To must then be empty.
	Turn    string
	Session string
	Paths   []string
	// Stat counts lines and leaves out the patches.
	Stat bool
}

// DiffResult is the outcome of [Service.Diff].
type DiffResult struct {
	Notices
	Files []FileDiff `json:"files"`
}

// FileDiff is one path's difference.
type FileDiff struct {
	FileChange
	LineCounts
	// Patch is this file's part of a patch that "git apply" accepts, headers
	// included. It holds the file's bytes raw, so escape it for a terminal.
	Patch string `json:"patch,omitempty"`
}

// LineCounts sums a difference by lines.
type LineCounts struct {
	Insertions int `json:"insertions,omitempty"`
	Deletions  int `json:"deletions,omitempty"`
	// Binary is set for a file that is not text, or too large to compare.
	Binary bool `json:"binary,omitempty"`
}

// CatRequest is the input of [Service.Cat].
type CatRequest struct {
	Ref     string
	Session string
	Path    string
}

// CatResult is the outcome of [Service.Cat].
type CatResult struct {
	Notices
	Path string `json:"path"`
	Size int64  `json:"size"`
	// Hash is the blake3 of the file.
	Hash string `json:"hash"`
}
