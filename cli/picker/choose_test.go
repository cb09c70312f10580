package picker

import (
	"reflect"
	"testing"

	"github.com/undo-engine/undo/turnlog"
)

func TestOnlyTickedFilesAreChosen(t *testing.T) {
	files := []turnlog.RestoredFile{{Path: "dir", Dir: true}, {Path: "dir/a"}, {Path: "dir/b"}, {Path: "theirs", Needs: "unsure"}}
	for ticks, want := range map[string]*Choice{
		"xxx-": {},
		"xxxx": {Unsure: true},
		"xx--": {Paths: []string{"dir/a"}},
		"---x": {Paths: []string{"theirs"}, Unsure: true},
		"x---": nil,
		"----": nil,
	} {
		step := fileStep{files: files}
		for _, tick := range ticks {
			step.ticked = append(step.ticked, tick == 'x')
		}
		if got, ok := step.narrowed(); ok != (want != nil) || ok && !reflect.DeepEqual(got, *want) {
			t.Errorf("%s gives %+v, %v; want %+v", ticks, got, ok, want)
		}
	}
}
