package turnlog

// Code is the kind of an [Error], for programs to branch on.
type Code string

// The kinds of error.
const (
	CodeUsage      Code = "usage"       // the request is malformed
	CodeUnknownRef Code = "unknown_ref" // no such turn, tag, key, change or path
	CodeNoHistory  Code = "no_history"  // nothing is recorded yet, or nothing is left to take back
	CodeSettings   Code = "settings"    // the settings file is wrong
	CodeTooLarge   Code = "too_large"   // the workspace is past a limit
	CodeWrongRoot  Code = "wrong_root"  // another directory has taken the root's place
	CodeNoSpace    Code = "no_space"    // the store's disk is full
	CodeDamaged    Code = "damaged"     // the store needs a repair
	CodeNewerStore Code = "newer_store" // a later release wrote the store
	CodeFailed     Code = "failed"      // anything else
)

// Error is a failed operation. The workspace is untouched.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// Hint is the next step, if there is one.
	Hint string `json:"hint,omitempty"`
}

func (e *Error) Error() string { return e.Message }
