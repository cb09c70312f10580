package fuzz_test

import (
	"errors"
	"testing"

	"github.com/undo-engine/undo/refs"
)

func FuzzRef(f *testing.F) {
	for _, text := range []string{"turn", "turn~2~", "14.2", "14..", "v1.0~3..", "key:a~b..", "key:a..~0", "007", "-x", "1~1073741823~"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ref, err := refs.Parse(text)
		if refs.CheckTag(text) == nil && ref != (refs.Ref{Tag: text}) {
			t.Fatalf("the tag %q reads as %#v, %v", text, ref, err)
		}
		if err != nil {
			if !errors.Is(err, refs.ErrSyntax) {
				t.Fatal(err)
			}
			return
		}
		if again, err := refs.Parse(ref.String()); err != nil || again != ref {
			t.Fatalf("%q reads as %#v, which prints as %q and then reads as %#v, %v", text, ref, ref, again, err)
		}
	})
}
