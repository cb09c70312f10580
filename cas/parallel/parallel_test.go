package parallel_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/undo-engine/undo/cas/parallel"
)

func TestEveryIndexOnce(t *testing.T) {
	for _, split := range []parallel.Split{{}, {Workers: 1}, {Workers: 9, Run: 7}, {Run: 1000}} {
		for _, count := range []int{0, 1, 7, 100} {
			visits := make([]int, count)
			err := parallel.For(t.Context(), count, split, func(_ context.Context, i int) error { visits[i]++; return nil })
			if err != nil || !slices.Equal(visits, slices.Repeat([]int{1}, count)) {
				t.Errorf("%+v: visits %v, error %v", split, visits, err)
			}
		}
	}
}

func TestFirstFailureStopsTheRest(t *testing.T) {
	failure := errors.New("failure")
	err := parallel.For(t.Context(), 1000, parallel.Split{Workers: 2}, func(ctx context.Context, i int) error {
		switch i {
		case 0:
			<-ctx.Done()
			return ctx.Err()
		case 1:
			return failure
		}
		t.Errorf("index %d was visited", i)
		return nil
	})
	if !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
}
