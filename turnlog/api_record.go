package turnlog

// SnapshotRequest is the input of [Service.Snapshot].
type SnapshotRequest struct {
	Label string
	Tag   string
}

// BeginRequest is the input of [Service.Begin].
type BeginRequest struct {
	Session string
	// Key names the turn for the ref key:K. A key that the session already
	// has makes the call do nothing.
	Key   string
	Label string
	// Agent names the host, such as "claude".
	Agent string
	// Tools declares that the turn's tool calls will be reported.
	Tools bool
	// Once says that the session is only this turn, as for "undo run". Its
	// name is dropped from the turn.
	Once bool
}

// EndRequest is the input of [Service.End].
type EndRequest struct {
	Session string
}

// ToolRequest is the input of [Service.ToolBegin] and [Service.ToolEnd]. The
// end needs only Session and Call.
type ToolRequest struct {
	Session string
	Call    string
	// Tool is the tool's name, for display.
	Tool string
	// Paths are what the tool will write. A shell names none.
	Paths []string
}

// RecordResult is the outcome of a call that records.
type RecordResult struct {
	Notices
	// Turn is the turn that the call recorded into, or nil for a stray call.
	Turn *Turn `json:"turn"`
	// First is set on the call that began the workspace's history.
	First bool `json:"first,omitempty"`
	// Coverage is set on the first call and on every snapshot.
	Coverage *Coverage `json:"coverage,omitempty"`
	// Note is handed out once, by the first Begin after a restore.
	Note *Note `json:"note,omitempty"`
}

// Note tells a session's model which paths a restore changed under it.
type Note struct {
	// Paths holds the first hundred of Total paths.
	Paths []string `json:"paths"`
	Total int      `json:"total"`
	// Text is the note as a short message for the model, with names quoted.
	Text string `json:"text"`
}

// WarmRequest is the input of [Service.Warm].
type WarmRequest struct{}

// WarmResult is the outcome of [Service.Warm].
type WarmResult struct {
	Notices
	Coverage Coverage `json:"coverage"`
}

// TagRequest is the input of [Service.Tag].
type TagRequest struct {
	Name string
	// Ref defaults to "turn".
	Ref string
	// Force moves a tag that already names another turn.
	Force bool
	// Delete removes the tag.
	Delete bool
}

// TagResult is the outcome of [Service.Tag].
type TagResult struct {
	Notices
	Name string `json:"name"`
	Turn Turn   `json:"turn"`
}
