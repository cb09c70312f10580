package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// backlog is how many tasks may wait. With some always waiting no worker has to
// be woken, which can take longer than a task.
const backlog = 32

// Crew shares out work that finds more work, such as the walk of a tree.
type Crew struct {
	fail    context.CancelCauseFunc
	tasks   chan func() error
	pending atomic.Int64
	hire    sync.Once
}

// Spread calls first, and waits for all that is offered to the crew. A failure
// ends the context, but every task is still run, so that it can clean up.
func Spread(ctx context.Context, first func(context.Context, *Crew) error) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	c := &Crew{fail: fail, tasks: make(chan func() error, backlog)}
	c.pending.Add(1)
	c.run(func() error { return first(ctx, c) })
	c.work()
	return context.Cause(ctx)
}

// Offer leaves a task to another worker, or runs it if enough are waiting.
func (c *Crew) Offer(task func() error) error {
	c.hire.Do(func() {
		for range runtime.GOMAXPROCS(0) - 1 {
			go c.work()
		}
	})
	c.pending.Add(1)
	select {
	case c.tasks <- task:
		return nil
	default:
		c.pending.Add(-1)
		// A goroutine that has run for 10 ms loses its thread in its next system
		// call, and the kernel may take as long again to find the new one a core.
		runtime.Gosched()
		return task()
	}
}

func (c *Crew) work() {
	for task := range c.tasks {
		c.run(task)
	}
}

func (c *Crew) run(task func() error) {
	if err := task(); err != nil {
		c.fail(err)
	}
	if c.pending.Add(-1) == 0 {
		close(c.tasks)
	}
}
