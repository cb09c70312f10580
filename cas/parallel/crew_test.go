package parallel_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/undo-engine/undo/cas/parallel"
)

func TestEveryOfferedTaskRunsEvenAfterAFailure(t *testing.T) {
	failure := errors.New("failed")
	var offered, ran atomic.Int64
	err := parallel.Spread(t.Context(), func(_ context.Context, crew *parallel.Crew) error {
		var branch func(depth int) error
		branch = func(depth int) (err error) {
			if ran.Add(1) == 1000 {
				return failure
			}
			for i := 0; i < 4 && depth < 7 && err == nil; i++ {
				offered.Add(1)
				err = crew.Offer(func() error { return branch(depth + 1) })
			}
			return err
		}
		return branch(0)
	})
	if !errors.Is(err, failure) || ran.Load() != offered.Load()+1 {
		t.Fatalf("%d tasks ran of %d: %v", ran.Load()-1, offered.Load(), err)
	}
}
