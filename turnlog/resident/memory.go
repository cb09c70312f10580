package resident

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

const (
	heapObjects  = "/memory/classes/heap/objects:bytes"
	heapFree     = "/memory/classes/heap/free:bytes"
	heapLive     = "/gc/heap/live:bytes"
	keepForCalls = 32 << 20
)

// memory times the garbage collector. A page that is touched for the first time
// costs a call more than the work done in it, so garbage is collected between
// calls, and what that frees is kept.
type memory struct{ collecting atomic.Bool }

func metric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// recycle follows a call.
func (m *memory) recycle() {
	if live := metric(heapLive); metric(heapObjects) > live+max(live/4, 4<<20) && m.collecting.CompareAndSwap(false, true) {
		runtime.GC()
		m.collecting.Store(false)
	}
}

// release gives back what a large job has left.
func (m *memory) release() {
	if runtime.GC(); metric(heapFree) > keepForCalls {
		debug.FreeOSMemory()
	}
}
