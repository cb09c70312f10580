package resident

import (
	"bufio"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/undo-engine/undo/turnlog"
)

// serve answers one connection. The context is the resident's life.
func (s *server) serve(life context.Context, conn *net.UnixConn) {
	// On the way out no client may hold the resident up for long.
	defer context.AfterFunc(life, func() { _ = conn.SetReadDeadline(time.Now()) })()
	in := bufio.NewReader(io.LimitReader(conn, maxRequest))
	a := &answer{conn: conn, life: life, out: bufio.NewWriter(conn)}
	a.encoder = gob.NewEncoder(a.out)
	_, _ = io.WriteString(conn, greeting())

	if first, err := in.ReadByte(); err == nil && first == stopByte {
		s.stoppers.Go(func() { s.seeOut(conn) })
		s.stop()
		return
	}
	defer conn.Close()
	op, invoke, err := readCall(gob.NewDecoder(in))
	if err == nil && s.Displaced() {
		s.stop()
	}
	if life.Err() != nil {
		a.finish(nil, life.Err())
		return
	} else if err != nil {
		a.finish(nil, &turnlog.Error{Code: turnlog.CodeUsage, Message: "the resident process cannot read the request: " + err.Error()})
		return
	}

	ctx, cancel := context.WithCancel(life)
	defer cancel()
	go func() {
		_, _ = in.ReadByte() // the client says no more, unless by hanging up
		cancel()
	}()
	a.hint(frame{Blank: true}, op.blank())
	defer a.keepAlive()()
	ctx = turnlog.WithProgress(ctx, func(p turnlog.Progress) { a.hint(frame{Stage: p.Stage, Done: p.Done, Total: p.Total}) })
	result, err := invoke(ctx, s, a)
	if ended := cmp.Or(life.Err(), ctx.Err()); err != nil && ended != nil && !a.streamed {
		err = ended
	}
	a.finish(result, err)
}

func readCall(decoder *gob.Decoder) (handler, invocation, error) {
	var name string
	if err := decoder.Decode(&name); err != nil {
		return nil, nil, err
	}
	i := slices.IndexFunc(operations, func(h handler) bool { return h.is(name) })
	if i < 0 {
		return nil, nil, errors.New("no such operation")
	}
	invoke, err := operations[i].decode(decoder)
	return operations[i], invoke, err
}

// seeOut keeps a client that has asked for a stop waiting until the store is free.
func (s *server) seeOut(conn *net.UnixConn) {
	defer conn.Close()
	for {
		select {
		case <-s.released:
			return
		case <-time.After(heartbeat):
			_, _ = conn.Write([]byte{0})
		}
	}
}

// answer is the sending side of a call.
type answer struct {
	conn *net.UnixConn
	life context.Context

	mu       sync.Mutex
	out      *bufio.Writer
	encoder  *gob.Encoder
	streamed bool
	finished bool
}

func (a *answer) send(values ...any) (err error) {
	if a.finished {
		return net.ErrClosed
	}
	defer context.AfterFunc(a.life, func() { _ = a.conn.SetWriteDeadline(time.Now().Add(heartbeat)) })()
	for _, value := range values {
		if err == nil {
			err = a.encoder.Encode(value)
		}
	}
	return errors.Join(err, a.out.Flush())
}

// hint sends a frame that may be dropped: a client that has stopped reading
// must not hold up the engine.
func (a *answer) hint(values ...any) {
	go func() {
		if a.mu.TryLock() {
			defer a.mu.Unlock()
			_ = a.send(values...)
		}
	}()
}

func (a *answer) keepAlive() (stop func()) {
	done := make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(heartbeat):
				a.hint(frame{})
			}
		}
	}()
	return func() { close(done) }
}

// Write sends output.
func (a *answer) Write(data []byte) (int, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.streamed = true
	return len(data), a.send(frame{Data: data})
}

func (a *answer) finish(result any, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch known, isKnown := errors.AsType[*turnlog.Error](err); {
	case err == nil:
		_ = a.send(frame{Final: true}, result)
	case isKnown:
		_ = a.send(frame{Final: true, Code: known.Code, Message: known.Message, Hint: known.Hint})
	default:
		_ = a.send(frame{Final: true, Code: codeCancelled})
	}
	a.finished = true
}
