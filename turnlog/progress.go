package turnlog

import "context"

// Progress is a report from long work.
type Progress struct {
	// Stage is a word or two, such as "scanning", "storing" or "restoring".
	Stage string
	// Done counts files or objects. Total is zero while it is unknown.
	Done, Total int64
}

type progressKey struct{}

// WithProgress returns a context under which operations report their progress
// about ten times a second, from one goroutine, and never after they return.
// Quick ones report nothing.
func WithProgress(ctx context.Context, report func(Progress)) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

// ProgressFunc returns the function given to [WithProgress], or nil.
func ProgressFunc(ctx context.Context) func(Progress) {
	report, _ := ctx.Value(progressKey{}).(func(Progress))
	return report
}
