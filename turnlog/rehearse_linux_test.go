package turnlog_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/undo-engine/undo/cas/space"
	"github.com/undo-engine/undo/turnlog"
)

func TestARehearsalStoresNothingAndMisleadsNobody(t *testing.T) {
	r := newRig(t, "")
	must(0, r.Close())
	r.Engine = must(turnlog.Open(t.Context(), r.ws, turnlog.Options{Resident: true}))
	text := strings.Repeat("a line that makes deltas worthwhile\n", 100)
	for i, meanwhile := range []func(){
		func() {},
		func() { must(r.GC(t.Context(), turnlog.GCRequest{Max: 1, MaxSize: 1})) },
		func() { must(r.Status(t.Context(), turnlog.StatusRequest{})) },
		func() { must(r.Fsck(t.Context(), turnlog.FsckRequest{})) },
	} {
		r.write("file", text)
		r.snapshot()
		want := fmt.Sprint(text, i)
		before, _ := space.Used(r.ws.StoreDir())
		for _, content := range []string{"a passing secret", want} {
			r.write("file", content)
			r.AwaitChange(t.Context())
			r.Rehearse(t.Context())
		}
		if after, _ := space.Used(r.ws.StoreDir()); after != before {
			t.Errorf("the store went from %d to %d bytes", before, after)
		}
		meanwhile()
		r.snapshot()
		var got strings.Builder
		if must(r.Cat(t.Context(), turnlog.CatRequest{Ref: "turn", Path: "file"}, &got)); got.String() != want {
			t.Errorf("case %d: the turn holds %q", i, got.String())
		}
	}
	if damage := must(r.Fsck(t.Context(), turnlog.FsckRequest{})).Damage; len(damage) > 0 {
		t.Error(damage)
	}
}
