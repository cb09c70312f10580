package turnlog

// GCRequest is the input of [Service.GC].
type GCRequest struct {
	// Max is how many counted turns to keep; zero means max_turns.
	Max int
	// MaxSize drops further turns until the store fits in so many bytes.
	MaxSize int64
	DryRun  bool
}

// GCResult is the outcome of [Service.GC].
type GCResult struct {
	Notices
	DryRun  bool `json:"dry_run,omitempty"`
	Kept    int  `json:"kept"`
	Removed int  `json:"removed"`
	// BytesAfter is an estimate in a dry run.
	BytesBefore int64 `json:"bytes_before"`
	BytesAfter  int64 `json:"bytes_after"`
}

// ForgetRequest is the input of [Service.Forget].
type ForgetRequest struct {
	Paths []string
	// Lift covers forgotten paths again from now on. Their past stays gone.
	Lift bool
}

// ForgetResult is the outcome of [Service.Forget].
type ForgetResult struct {
	Notices
	Paths []string `json:"paths"`
	// Turns is how many turns held one of the paths.
	Turns int `json:"turns"`
}

// FsckRequest is the input of [Service.Fsck].
type FsckRequest struct {
	// Repair heals what the live files can, keeps what is whole and sets the
	// damaged store files aside.
	Repair bool
}

// FsckResult is the outcome of [Service.Fsck].
type FsckResult struct {
	Notices
	// Turns and Blobs count what was checked.
	Turns int `json:"turns"`
	Blobs int `json:"blobs"`
	// Damage is what was found; the store is whole if it is empty.
	Damage []Damage `json:"damage"`
	// Repaired is set if the store was repaired and is whole now.
	Repaired bool `json:"repaired,omitempty"`
	// SetAside is the directory that holds the damaged store files.
	SetAside string `json:"set_aside,omitempty"`
}

// Damage is one fault in the store.
type Damage struct {
	// Path is the affected file or directory, if the fault has one.
	Path    string `json:"path,omitempty"`
	Turns   []int  `json:"turns,omitempty"`
	Problem string `json:"problem"`
	// Healed is set if a repair got the bytes back from a live file.
	Healed bool `json:"healed,omitempty"`
}
