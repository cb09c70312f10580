package cas

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/undo-engine/undo/cas/parallel"
)

// rewrite replaces the source layers by a sealed layer with the kept blobs, and
// starts a new active one with the records. If the old active layer is no
// source, it is sealed as it is, which takes no room. The sources are not
// touched until their replacements have been read back.
func (s *Store) rewrite(ctx context.Context, sources []*layer, kept []item, edits Batch, epoch string) (err error) {
	if s.active != nil {
		if err := s.active.checkTables(true); err != nil {
			return err
		}
	}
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

	sealed := slices.DeleteFunc(s.layers(), func(l *layer) bool { return slices.Contains(sources, l) })
	slices.Reverse(sealed)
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
		if err := s.readBack(ctx, &Store{sealed: sealed}, kept, epoch == s.Epoch()); err != nil {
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

// readBack checks the copies of the kept blobs against their IDs, as far as each
// can be checked alone: a chunked one's chunks and list are blobs of their own.
// A delta need only be copied faithfully, which spares reading its base, and so
// does everything in a rewrite that drops nothing.
func (s *Store) readBack(ctx context.Context, copied *Store, kept []item, dropsNothing bool) error {
	return eachItem(ctx, kept, func(it item) error {
		blob, err := copied.load(it.id)
		if err != nil {
			return err
		}
		if dropsNothing || blob.form == delta {
			source, err := s.load(it.id)
			if err == nil && (source.header != blob.header || !bytes.Equal(source.payload, blob.payload)) {
				err = damaged("blob %.12s changed as it was copied", it.id)
			}
			return err
		}
		if blob.form != chunked {
			_, err = copied.expand(it.id, blob)
		}
		return err
	})
}

// eachItem visits runs of neighbouring items in parallel.
func eachItem(ctx context.Context, items []item, visit func(item) error) error {
	return parallel.For(ctx, len(items), parallel.Split{Run: 256}, func(_ context.Context, i int) error { return visit(items[i]) })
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

// sealActive makes way for writes when the disk has no room to turn the
// active layer's logs into tables.
func (s *Store) sealActive() error {
	return s.rewrite(context.Background(), nil, nil, nil, s.Epoch())
}
