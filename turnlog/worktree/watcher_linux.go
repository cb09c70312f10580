package worktree

import (
	"context"
	"encoding/binary"
	"errors"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/turnlog/worktree/disk"
)

const watchedEvents = unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE | unix.IN_CREATE | unix.IN_DELETE |
	unix.IN_MOVED_FROM | unix.IN_MOVED_TO | unix.IN_ONLYDIR | unix.IN_EXCL_UNLINK

// watcher learns from inotify which paths have changed. A nil or stopped
// watcher knows nothing.
//
// The kernel queues an event before the call that caused it returns. Reading
// the queue until it is empty is therefore a barrier: every write that finished
// earlier has been seen. An overflow only means one scan of everything.
type watcher struct {
	mu      sync.Mutex
	root    string
	fd      int
	mounts  int    // the mount table, since a mount hides files without an event
	stopped string // the reason
	paths   map[int32]string
	watches map[string]watch
	buffer  []byte
}

type watch struct {
	id    int32
	inode uint64
}

func newWatcher(root string) *watcher {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return &watcher{fd: -1, stopped: "inotify is not available (see fs.inotify.max_user_instances): " + err.Error()}
	}
	w := &watcher{root: root, fd: fd, paths: make(map[int32]string), watches: make(map[string]watch), buffer: make([]byte, 64<<10)}
	if w.mounts, err = unix.Open("/proc/self/mounts", unix.O_RDONLY|unix.O_CLOEXEC, 0); err != nil {
		w.stop("the mount table cannot be watched: " + err.Error())
	} else if !w.delivers(root) {
		w.stop("this file system sends no events")
	}
	return w
}

// delivers tries the watch out, since some mounts accept one and stay silent.
func (w *watcher) delivers(root string) bool {
	id, err := unix.InotifyAddWatch(w.fd, root, unix.IN_OPEN)
	if err != nil {
		return disk.IsGone(err) // a deleted root may come back
	}
	if dir, err := disk.OpenRoot(root); err == nil {
		dir.Close()
	}
	n, _ := unix.Read(w.fd, w.buffer)
	_, _ = unix.InotifyRmWatch(w.fd, uint32(id))
	return n > 0
}

// add watches a directory and reports whether the watch is new. The caller
// lists the directory afterwards, so that no entry appears unseen in between.
func (w *watcher) add(dir disk.Dir, path string, inode uint64) bool {
	if w == nil {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if old, watched := w.watches[path]; w.stopped != "" || watched && old.inode == inode {
		return false
	}
	switch id, err := unix.InotifyAddWatch(w.fd, dir.Path(), watchedEvents); {
	case errors.Is(err, unix.ENOSPC):
		w.stopLocked("the limit on watches is reached; raise fs.inotify.max_user_watches")
	case err != nil:
		w.stopLocked("a directory cannot be watched: " + err.Error())
	case w.alsoAt(int32(id), path, inode):
		w.stopLocked("a directory is mounted at two paths, and its events name only one")
	default:
		// A directory that was moved keeps its watch, under the new path.
		w.drop(int32(id))
		w.paths[int32(id)], w.watches[path] = path, watch{int32(id), inode}
	}
	return true
}

// alsoAt reports whether a watched directory that has turned up at path is still
// where it was.
func (w *watcher) alsoAt(id int32, path string, inode uint64) bool {
	old, known := w.paths[id]
	if !known || old == path {
		return false
	}
	dir, err := (&Worktree{root: w.root}).openDir(old)
	if err != nil {
		return false
	}
	defer dir.Close()
	info, err := dir.Info()
	return err == nil && info.Inode == inode
}

func (w *watcher) drop(id int32) {
	if path, known := w.paths[id]; known && w.watches[path].id == id {
		delete(w.watches, path)
	}
	delete(w.paths, id)
}

// drain adds every path that has changed since the last drain, if it can tell.
func (w *watcher) drain(into *suspects) (watching bool) {
	if w == nil {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	// A busy writer could keep the queue from ever being empty. Only what is in
	// it now matters.
	queued, err := unix.IoctlGetInt(w.fd, unix.TIOCINQ)
	for w.stopped == "" && queued > 0 && err == nil {
		var n int
		n, err = unix.Read(w.fd, w.buffer)
		w.parse(w.buffer[:max(n, 0)], into)
		queued -= n
	}
	if err != nil {
		w.stopLocked("events cannot be read: " + err.Error())
	}
	if w.stopped == "" && w.remounted() {
		into.add("")
	}
	return w.stopped == ""
}

// A burst of events is over after a lull, and is waited out only so long.
const (
	lull         = 200 * time.Microsecond
	longestBurst = 50 * time.Millisecond
)

// await returns when events are queued and no more are coming. It reads none.
func (w *watcher) await(ctx context.Context) {
	if w == nil {
		<-ctx.Done()
		return
	}
	queued, fd := w.queued()
	for ; queued == 0 && ctx.Err() == nil; queued, fd = w.queued() {
		// A poll keeps even a stopped watcher's watches, so it must not last.
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, int(time.Second.Milliseconds()))
	}
	for began, before := time.Now(), 0; queued > before && time.Since(began) < longestBurst; queued, _ = w.queued() {
		before = queued
		_ = unix.Nanosleep(new(unix.NsecToTimespec(lull.Nanoseconds())), nil) // Go's timers round up to a millisecond
	}
}

// queued returns the size of the queue, and the descriptor to wait on.
func (w *watcher) queued() (size, fd int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	size, _ = unix.IoctlGetInt(w.fd, unix.TIOCINQ)
	return size, w.fd
}

// remounted reports whether any mount has come or gone since it last asked.
func (w *watcher) remounted() bool {
	// The runtime's own signals interrupt even a poll that does not wait.
	changed, _ := disk.Retry(func() (int, error) {
		return unix.Poll([]unix.PollFd{{Fd: int32(w.mounts), Events: unix.POLLPRI}}, 0)
	})
	return changed != 0
}

func (w *watcher) parse(events []byte, into *suspects) {
	for len(events) >= unix.SizeofInotifyEvent {
		id, mask := int32(binary.NativeEndian.Uint32(events)), binary.NativeEndian.Uint32(events[4:])
		end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(events[12:]))
		name := unix.ByteSliceToString(events[unix.SizeofInotifyEvent:end])
		events = events[end:]

		switch dir, known := w.paths[id]; {
		case mask&(unix.IN_Q_OVERFLOW|unix.IN_UNMOUNT) != 0:
			clear(w.watches) // the ends of some may have been lost
			into.add("")
		case mask&unix.IN_IGNORED != 0:
			w.drop(id)
		case known && name != "":
			into.add(objects.Join(dir, name))
		}
	}
}

func (w *watcher) stop(reason string) {
	if w != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.stopLocked(reason)
	}
}

func (w *watcher) stopLocked(reason string) {
	if w.stopped == "" {
		_, _ = unix.Close(w.fd), unix.Close(w.mounts)
		w.fd, w.stopped, w.paths, w.watches = -1, reason, nil, nil
	}
}

func (w *watcher) state() (directories int, polling string) {
	if w == nil {
		return 0, "there is no watcher"
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.watches), w.stopped
}
