package cas

// minDelta is the size below which naming a base costs more than it saves.
const minDelta = 256

// shape is what has been worked out about how to keep a new blob: as a delta,
// or else whole, and then perhaps its compressed frame.
type shape struct {
	base  ID
	steps []byte
	frame []byte
}

// shapeOf weighs a delta against an earlier version. A delta's base is always
// whole, so no read takes more than two lookups. Deltas grow as a file drifts
// from its base, until one is not worth it and becomes the next base.
//
// The pack cache pays only where many neighbours have changed. For a few, fresh
// memory would cost more in page faults than reading their bases does.
func (s *Store) shapeOf(content []byte, like ID, many bool) shape {
	if like.IsZero() || len(content) < minDelta {
		return shape{}
	}
	var buffer []byte
	if !many {
		whole := chunkBuffers.Get().(*[maxChunk]byte)
		defer chunkBuffers.Put(whole)
		buffer = whole[:0]
	}
	base, _, err := s.findInto(buffer, like)
	if err == nil && base.form == delta {
		like = base.ref
		base, _, err = s.findInto(buffer, like)
	}
	if err != nil || base.form != whole || len(base.payload) < minDelta || Sum(base.payload) != like {
		return shape{}
	}
	steps := makeDelta(base.payload, content, len(content)/2)
	if steps == nil {
		return shape{}
	} else if len(steps) >= len(content)/8 {
		if frame := compress(nil, content); len(steps) >= len(frame)/2 {
			return shape{frame: frame}
		}
	}
	return shape{base: like, steps: steps}
}
