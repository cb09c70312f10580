package cas

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

// rewrite replaces the source layers, the active one among them, by a sealed
// layer with the kept blobs and an active one with the records. The sources are
// not touched until their replacements have been read back.
func (s *Store) rewrite(ctx context.Context, sources []*layer, kept []item, edits Batch, epoch string) (err error) {
	records, err := s.Records("")
	if err != nil {
		return err
	}
	batch := make(Batch, len(records))
	for _, record := range records {
		batch[record.Key] = record.Value
	}
	for key, value := range edits {
		if batch[key] = value; value == nil {
			delete(batch, key)
		}
	}

	sealed := slices.DeleteFunc(slices.Clone(s.sealed), func(l *layer) bool { return slices.Contains(sources, l) })
	var fresh []*layer
	defer func() {
		for _, l := range fresh {
			err = errors.Join(err, l.remove())
		}
	}()
	if len(kept) > 0 {
		s.step("rewrite.blobs")
		l, err := s.copyBlobs(ctx, kept)
		if err != nil {
			return err
		}
		fresh, sealed = append(fresh, l), append(sealed, l)
		s.step("rewrite.verify")
		copied := &Store{sealed: sealed}
		if err := eachItem(ctx, kept, func(it item) error { _, err := copied.checked(it.id); return err }); err != nil {
			return err
		}
	}
	s.step("rewrite.records")
	active, err := s.copyRecords(batch)
	if err != nil {
		return err
	}
	fresh = append(fresh, active)
	if err := ctx.Err(); err != nil {
		return err
	}
	s.step("rewrite.switch")
	unused := fresh
	fresh = nil
	if err = s.switchTo(epoch, sealed, active); err != nil {
		for _, l := range unused {
			err = errors.Join(err, l.close())
		}
	}
	return err
}

func (s *Store) copyBlobs(ctx context.Context, kept []item) (*layer, error) {
	b, err := s.newBuilder(LastResort)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(kept, func(x, y item) int {
		return cmp.Or(cmp.Compare(x.layer.number, y.layer.number), cmp.Compare(x.pack, y.pack), cmp.Compare(x.offset, y.offset))
	})
	err = eachItem(ctx, kept, func(it item) error {
		blob, err := s.load(it.id)
		if err == nil && blob.form == delta && it.form == whole {
			blob.payload, err = s.expand(it.id, blob)
			blob.header = header{form: whole, size: blob.size}
		}
		if err != nil {
			return err
		}
		return b.add(it.id, blob)
	})
	var l *layer
	if err == nil {
		l, err = b.finish()
	}
	if err != nil {
		return nil, errors.Join(err, b.discard())
	}
	return l, nil
}

// checked loads a blob and checks it as far as it can be checked alone: a
// chunked one's chunks and list are blobs of their own.
func (s *Store) checked(id ID) (stored, error) {
	blob, err := s.load(id)
	if err == nil && blob.form != chunked {
		_, err = s.expand(id, blob)
	}
	return blob, err
}

// eachItem visits runs of neighbouring items in parallel.
func eachItem(ctx context.Context, items []item, visit func(item) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for run := range slices.Chunk(items, 256) {
		group.Go(func() error {
			for _, it := range run {
				if err := cmp.Or(ctx.Err(), visit(it)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// copyRecords returns a new active layer that holds just these records.
func (s *Store) copyRecords(records Batch) (*layer, error) {
	l, err := createLayer(s.dir, s.nextLayer())
	if err != nil {
		return nil, err
	}
	pairs := records.pairs()
	err = l.commitAll(pairs, LastResort)
	for _, p := range pairs {
		if err != nil {
			break
		}
		same := false
		_, err = l.view(p.key, func(value []byte) error { same = bytes.Equal(value, p.value); return nil })
		if err == nil && !same {
			err = damaged("new %s lost a record as it was written", l)
		}
	}
	if err != nil {
		return nil, errors.Join(err, l.remove())
	}
	return l, nil
}

// verify checks every block of the layer's tables.
func (l *layer) verify() error {
	files, err := listBadgerFiles(l.dir)
	if err == nil {
		_, err = files.inspect(l.dir, true)
	}
	return err
}
