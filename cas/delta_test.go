package cas

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestDeltaCostsWhatWasEdited(t *testing.T) {
	source := rand.NewChaCha8([32]byte{})
	random := rand.New(source)
	base := make([]byte, 100_000)
	_, _ = source.Read(base)
	content := base
	for edits := 1; edits <= 50; edits++ {
		at := random.IntN(len(content) - 100)
		content = slices.Concat(content[:at], []byte("an edit"), content[at+random.IntN(100):])
		delta := makeDelta(base, content, 60*edits)
		if got, err := applyDelta(base, delta, int64(len(content))); delta == nil || err != nil || !bytes.Equal(got, content) {
			t.Fatalf("after %d edits: a delta of %d bytes, error %v", edits, len(delta), err)
		}
	}
	if delta := makeDelta(base[:50_000], base[50_000:], 10_000); delta != nil {
		t.Errorf("unrelated content gave a delta of %d bytes", len(delta))
	}
}

func FuzzDelta(f *testing.F) {
	line := []byte("the quick brown fox jumps over the lazy dog\n")
	f.Add(bytes.Repeat(line, 3), slices.Concat(line, []byte("new\n"), line))
	f.Add([]byte{}, []byte{0, 200, 200, 1})
	f.Fuzz(func(t *testing.T, base, content []byte) {
		if len(content) > maxChunk {
			return
		}
		delta := makeDelta(base, content, 2*len(content)+16)
		if got, err := applyDelta(base, delta, int64(len(content))); err != nil || !bytes.Equal(got, content) {
			t.Fatalf("got %q, error %v", got, err)
		}
		// Any bytes at all may be found where a delta should be.
		if got, _ := applyDelta(base, content, 100); len(got) > 100 {
			t.Fatalf("%d bytes were made where 100 were expected", len(got))
		}
	})
}
