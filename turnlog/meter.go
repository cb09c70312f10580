package turnlog

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

const reportEvery = 100 * time.Millisecond

// meter counts an operation's progress, and reports it from a timer so that the
// workers never wait for a terminal.
type meter struct {
	done atomic.Int64

	mu    sync.Mutex
	stage Progress
	timer *time.Timer // nil once stopped
}

func startMeter(ctx context.Context) *meter {
	m := new(meter)
	report := ProgressFunc(ctx)
	if report == nil {
		return m
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.timer = time.AfterFunc(reportEvery, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.timer == nil {
			return
		}
		if m.stage.Stage != "" {
			report(Progress{m.stage.Stage, m.done.Load(), m.stage.Total})
		}
		m.timer.Reset(reportEvery)
	})
	return m
}

func (m *meter) Stage(name string, total int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stage = Progress{Stage: name, Total: int64(total)}
	m.done.Store(0)
}

func (m *meter) Add(done int) { m.done.Add(int64(done)) }

func (m *meter) stop() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.timer != nil {
		m.timer.Stop()
		m.timer = nil
	}
}
