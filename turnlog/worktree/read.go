package worktree

import (
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"
	"sync"
	"time"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/cas/parallel"
	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/turnlog/worktree/disk"
)

const (
	// readAttempts is how often a file that changes while it is read is read again.
	readAttempts = 4
	// A batch is closed at either size, so that a large directory is shared out.
	batchFiles = 128
	batchBytes = 4 << 20
)

// batch is some entries of one directory that need reading.
type batch struct {
	dir     *directory
	path    string
	remote  bool
	entries []int
}

func (s *scan) queue(v *visit, entries []int) {
	if len(entries) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	start, bytes := 0, int64(0)
	for i, entry := range entries {
		if bytes += v.into.tree[entry].Size; bytes >= batchBytes || i+1-start == batchFiles || i+1 == len(entries) {
			s.unread = append(s.unread, batch{v.into, v.rules.dir, v.remote, entries[start : i+1]})
			start, bytes = i+1, 0
		}
	}
}

// unreadFiles yields each file that the walk has queued, with its directory's path.
func (s *scan) unreadFiles(yield func(string, objects.Entry) bool) {
	for _, b := range s.unread {
		for _, i := range b.entries {
			if !yield(b.path, b.dir.tree[i]) {
				return
			}
		}
	}
}

func (s *scan) readAll() error {
	total := 0
	for _, b := range s.unread {
		total += len(b.entries)
	}
	s.Meter.Stage("storing", total)
	// More readers than cores keep a cold disk busy.
	split := parallel.Split{Workers: max(runtime.GOMAXPROCS(0), min(4, total/1000))}
	return parallel.For(s.ctx, len(s.unread), split, func(ctx context.Context, i int) error { return s.readBatch(ctx, s.unread[i]) })
}

func (s *scan) readBatch(ctx context.Context, b batch) error {
	dir, openErr := s.root.Descend(b.path)
	if openErr == nil {
		defer dir.Close()
	}
	reader := reader{ctx: ctx, sink: s.Sink, maxSize: s.Policy.MaxFileSize, remote: b.remote}
	for _, i := range b.entries {
		entry := &b.dir.tree[i]
		var file reading
		var err error
		if openErr == nil {
			file, err = reader.read(dir, entry.Name, entry.ID)
		} else {
			file.Node, err = markFor(openErr, false)
		}
		if err != nil {
			return err
		}
		if file.Kind == objects.Uncovered && file.Reason == objects.Unsettled {
			s.warn("%q kept changing while it was read, so it is not covered this time.", objects.Join(b.path, entry.Name))
		}
		// The walk went by what an ignore file said earlier, and its stamp must vouch for that too.
		if (entry.Name == gitIgnoreFile || entry.Name == undoIgnoreFile) && vouching(file.info, s.began, b.remote) == 0 {
			file.vouching = 0
		}
		entry.Node = file.Node
		b.dir.seen[i] = sighting{stamp: file.vouching, revisit: file.info.Linked || file.Kind == objects.Uncovered}
	}
	s.Meter.Add(len(b.entries))
	return nil
}

// reader passes files to a sink.
type reader struct {
	ctx     context.Context
	sink    Sink
	maxSize int64
	remote  bool
}

// reading is what was found at a name that should be a file's.
type reading struct {
	objects.Node
	info disk.Info
	// vouching is the file's stamp, or zero if that could hide a change.
	vouching stamp
}

var readBuffers = sync.Pool{New: func() any { return new([cas.SmallBlob + 1]byte) }}

// read stores a file that holds still. An error is the sink's or the process's;
// the file's own become a mark.
func (r reader) read(dir disk.Dir, name string, like cas.ID) (result reading, err error) {
	for attempt := range readAttempts {
		time.Sleep(time.Duration(attempt) * 3 * time.Millisecond)
		now := time.Now()
		file, err := dir.Open(name)
		if err != nil {
			result.Node, err = markFor(err, false)
			return result, err
		}
		result, err = r.readOpen(file, like)
		_ = file.Close()
		if err != nil || result.Node != objects.Mark(objects.Unsettled, false) {
			if result.Kind == objects.File {
				result.vouching = vouching(result.info, now, r.remote)
			}
			return result, err
		}
	}
	return result, nil
}

func (r reader) readOpen(file disk.File, like cas.ID) (reading, error) {
	info, err := file.Info()
	mark := func(reason objects.Reason) reading { return reading{Node: objects.Mark(reason, false), info: info} }
	switch {
	case err != nil:
		return mark(objects.Unreadable), nil
	case info.Type != disk.Regular:
		return mark(objects.Unsettled), nil
	case info.Size > r.maxSize:
		return mark(objects.TooBig), nil
	}

	node := objects.Node{Kind: objects.File, Mode: info.Mode}
	source := &source{ctx: r.ctx, file: file}
	var content []byte
	if info.Size > cas.SmallBlob {
		source.opened = &info
		node.ID, node.Size, err = r.sink.PutStream(io.LimitReader(source, info.Size), like)
	} else {
		buffer := readBuffers.Get().(*[cas.SmallBlob + 1]byte)
		defer readBuffers.Put(buffer)
		// Asking for a byte more catches a file whose size is not its length.
		n, _ := io.ReadAtLeast(source, buffer[:info.Size+1], max(int(info.Size), 1))
		content, node.Size = buffer[:n], int64(n)
	}
	after, statErr := file.Info()
	switch {
	case source.failed || statErr != nil:
		return mark(objects.Unreadable), nil
	case err != nil && !errors.Is(err, ErrChanged) || r.ctx.Err() != nil:
		return reading{}, cmp.Or(r.ctx.Err(), err)
	case err != nil || after != info || node.Size != info.Size:
		return mark(objects.Unsettled), nil
	case content != nil:
		node.ID, err = r.sink.Put(content, like)
	}
	return reading{Node: node, info: info}, err
}

// source tells a file's own errors from its sink's, and stops when told to.
type source struct {
	ctx    context.Context
	file   disk.File
	failed bool
	// opened, if set, ends a long read as soon as the file is no longer like that.
	opened *disk.Info
}

func (s *source) Read(buffer []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	if s.opened != nil {
		if now, _ := s.file.Info(); now != *s.opened {
			return 0, ErrChanged
		}
	}
	n, err := s.file.Read(buffer)
	s.failed = s.failed || err != nil && !errors.Is(err, io.EOF)
	return n, err
}
