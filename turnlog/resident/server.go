package resident

import (
	"context"
	"errors"
	"net"
	"os"
	"sync"
	"time"

	"github.com/undo-engine/undo/turnlog"
	"github.com/undo-engine/undo/turnlog/workspace"
)

const (
	// idleExit is how long the resident waits for another call.
	idleExit = 30 * time.Minute
	tick     = 500 * time.Millisecond
)

type server struct {
	*turnlog.Engine
	ws    workspace.Workspace
	since time.Time
	now   func() time.Time
	stop  context.CancelFunc
	// socket is the listener's file, which nobody can find once it is removed.
	socket     os.FileInfo
	socketPath string

	memory memory
	calls  sync.WaitGroup
	// stoppers are the clients that wait for the store to be released.
	stoppers sync.WaitGroup
	released chan struct{}

	mu           sync.Mutex
	connections  int
	lastCall     time.Time
	upkeepDue    bool
	upkeepNext   time.Time
	cancelUpkeep context.CancelFunc
}

// Serve is the resident process. It returns when the context ends, a client
// stops it, it has been idle for half an hour, or its workspace or store is
// gone; and at once if another is serving already.
func Serve(ctx context.Context, ws workspace.Workspace, options turnlog.Options) error {
	options.GiveUp = func() bool {
		l := dial(ctx, ws)
		return l != nil && l.Close() == nil
	}
	if os.Getenv(upkeepOnly) != "" {
		return upkeepAlone(ctx, ws, options)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	options.Resident = true
	engine, err := turnlog.Open(ctx, ws, options)
	if errors.Is(err, turnlog.ErrGaveUp) {
		return nil
	} else if err != nil {
		return err
	}
	s := &server{Engine: engine, ws: ws, since: time.Now(), now: options.Now, stop: stop, released: make(chan struct{}), cancelUpkeep: func() {}}
	if s.now == nil {
		s.now = time.Now
	}
	s.lastCall = s.now()
	listener, err := listen(ws)
	if err == nil {
		err = s.run(ctx, listener)
	}
	err = errors.Join(err, engine.Close())
	close(s.released)
	s.stoppers.Wait()
	return err
}

func (s *server) run(ctx context.Context, listener *net.UnixListener) (err error) {
	s.socketPath = listener.Addr().String()
	if s.socket, err = os.Lstat(s.socketPath); err != nil {
		return errors.Join(err, listener.Close())
	}
	s.calls.Go(func() {
		defer s.stop()
		for {
			conn, err := listener.AcceptUnix()
			if err != nil {
				return
			}
			s.connected(1)
			s.calls.Go(func() {
				s.serve(ctx, conn)
				s.connected(-1)
				s.memory.recycle()
			})
		}
	})
	go s.rehearse(ctx) // it may be slow to end, and closing the engine shuts it out
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-ticker.C:
			if s.outlived() {
				s.stop()
			}
			s.startUpkeep(ctx)
		}
	}
	listener.SetUnlinkOnClose(s.reachable())
	err = listener.Close()
	s.calls.Wait()
	return err
}

// connected counts connections. A new one outranks the upkeep.
func (s *server) connected(change int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.connections += change
	s.lastCall, s.upkeepDue = s.now(), true
	s.cancelUpkeep()
}

func (s *server) reachable() bool {
	now, err := os.Lstat(s.socketPath)
	return err == nil && os.SameFile(now, s.socket)
}

// outlived reports whether the resident should exit.
func (s *server) outlived() bool {
	s.mu.Lock()
	busy, silence := s.connections > 0, s.now().Sub(s.lastCall)
	s.mu.Unlock()
	if s.Displaced() || !s.reachable() {
		return true
	} else if busy {
		return false
	}
	if _, err := os.Lstat(s.ws.Root); err != nil || silence > idleExit {
		return true
	}
	// A client waits for the store only until it finds the socket.
	if !s.Wanted() {
		return false
	}
	time.Sleep(50 * time.Millisecond)
	return s.Wanted()
}

// Status adds the resident's own state.
func (s *server) Status(ctx context.Context, req turnlog.StatusRequest) (turnlog.StatusResult, error) {
	result, err := s.Engine.Status(ctx, req)
	result.Resident = &turnlog.Resident{PID: os.Getpid(), Since: s.since, HeapBytes: metric(heapObjects)}
	result.Resident.Watches, result.Resident.Polling = s.Watching()
	return result, err
}
