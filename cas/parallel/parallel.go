// Package parallel shares work among goroutines. Start at [For] for a list, and
// at [Spread] for a tree.
package parallel

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Split is how work is shared.
type Split struct {
	// Workers defaults to one for each core.
	Workers int
	// Run is how many neighbouring indexes a worker takes at a time. It defaults to one.
	Run int
}

// For calls work for each index below count, handing them out in order, until a
// call fails or the context ends. The caller is one of the workers, so a short
// list costs no goroutine.
func For(ctx context.Context, count int, split Split, work func(ctx context.Context, i int) error) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	run := max(split.Run, 1)
	var taken atomic.Int64
	worker := func() {
		for start := int(taken.Add(int64(run))) - run; start < count; start = int(taken.Add(int64(run))) - run {
			for i := start; i < min(start+run, count); i++ {
				if ctx.Err() != nil {
					return
				}
				if err := work(ctx, i); err != nil {
					fail(err)
				}
			}
		}
	}
	var others sync.WaitGroup
	for range min(cmp.Or(split.Workers, runtime.GOMAXPROCS(0)), (count+run-1)/run) - 1 {
		others.Go(worker)
	}
	worker()
	others.Wait()
	return context.Cause(ctx)
}

// Each is [For] for work that cannot fail or be called off.
func Each[T any](items []T, split Split, work func(T)) {
	_ = For(context.Background(), len(items), split, func(_ context.Context, i int) error {
		work(items[i])
		return nil
	})
}
