package resident

import (
	"context"
	"time"
)

const (
	// quietAfter is how long after a call the upkeep starts.
	quietAfter = 2 * time.Second
	// backgroundShare keeps the upkeep, and the rehearsals, under one part in so
	// many of the time.
	backgroundShare = 20
	// rehearsalCredit is how far rehearsals may run ahead of their share.
	rehearsalCredit = time.Second
)

// startUpkeep does so at a quiet moment.
func (s *server) startUpkeep(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	began := s.now()
	if !s.upkeepDue || s.connections > 0 || began.Sub(s.lastCall) < quietAfter || began.Before(s.upkeepNext) {
		return
	}
	s.upkeepDue = false
	ctx, cancel := context.WithCancel(ctx)
	s.cancelUpkeep = cancel
	s.calls.Go(func() {
		defer cancel()
		// If the cause lasts, the next call meets it too and has somebody to tell.
		if _ = s.Upkeep(ctx); ctx.Err() != nil {
			return
		}
		s.memory.release()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.upkeepNext = began.Add(min(backgroundShare*s.now().Sub(began), time.Minute))
	})
}

// rehearse follows each burst of writes. A client takes some milliseconds to
// start, and by then most of its snapshot is worked out.
func (s *server) rehearse(life context.Context) {
	var paidUntil time.Time
	for s.AwaitChange(life); life.Err() == nil; s.AwaitChange(life) {
		owed := backgroundShare*s.Rehearse(life) + max(time.Until(paidUntil), 0)
		paidUntil = time.Now().Add(owed)
		select {
		case <-life.Done():
		case <-time.After(owed - rehearsalCredit):
		}
	}
}
