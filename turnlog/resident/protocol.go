// Package resident keeps a workspace's engine open in a background process, so
// that a snapshot costs what changed. Start at [Connect]; [Serve] is the other end.
//
// The resident greets each connection with a line that names its build. The
// client answers with one byte: stop, which every build understands, or call.
// A call is the gob of an operation's name and of its request. It is answered
// by frames until one is final, and then by the result. A blank result comes
// first, so that both ends have prepared its type by the time the real one is
// ready. A client that closes its end cancels the call.
package resident

import (
	"context"
	"encoding/gob"
	"io"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/turnlog"
)

const (
	stopByte = 's'
	callByte = 'c'

	// maxRequest is far more than the longest command line.
	maxRequest = 16 << 20

	// A resident that is silent for longer than these is stuck.
	greetWithin = 3 * time.Second
	silenceOver = 20 * time.Second
	heartbeat   = time.Second
)

// frame is one part of an answer. An empty one is a heartbeat.
type frame struct {
	// Stage, Done and Total are a report of progress.
	Stage       string
	Done, Total int64
	// Data is output of Cat.
	Data []byte

	// A result follows a frame that is Blank, or Final with no Code.
	Blank, Final  bool
	Code          turnlog.Code
	Message, Hint string
}

// codeCancelled says that the call changed nothing: the client gave up, or the
// resident is on its way out.
const codeCancelled turnlog.Code = "cancelled"

// operation is a method of [turnlog.Service] as both ends know it.
type operation[Request, Result any] struct {
	name string
	run  func(turnlog.Service, context.Context, Request, io.Writer) (Result, error)
	// restores is set if the operation may have written files even though no
	// answer came. It is then neither abandoned nor repeated.
	restores bool
}

func plain[Request, Result any](name string, method func(turnlog.Service, context.Context, Request) (Result, error)) operation[Request, Result] {
	return operation[Request, Result]{name: name, run: func(s turnlog.Service, ctx context.Context, req Request, _ io.Writer) (Result, error) {
		return method(s, ctx, req)
	}}
}

func restoring[Request any](name string, method func(turnlog.Service, context.Context, Request) (turnlog.RestoreResult, error)) operation[Request, turnlog.RestoreResult] {
	op := plain(name, method)
	op.restores = true
	return op
}

var (
	opSnapshot  = plain("snapshot", turnlog.Service.Snapshot)
	opBegin     = plain("begin", turnlog.Service.Begin)
	opEnd       = plain("end", turnlog.Service.End)
	opToolBegin = plain("tool begin", turnlog.Service.ToolBegin)
	opToolEnd   = plain("tool end", turnlog.Service.ToolEnd)
	opWarm      = plain("warm", turnlog.Service.Warm)
	opTag       = plain("tag", turnlog.Service.Tag)
	opLog       = plain("log", turnlog.Service.Log)
	opShow      = plain("show", turnlog.Service.Show)
	opStatus    = plain("status", turnlog.Service.Status)
	opDiff      = plain("diff", turnlog.Service.Diff)
	opCat       = operation[turnlog.CatRequest, turnlog.CatResult]{name: "cat", run: turnlog.Service.Cat}
	opCheckout  = restoring("checkout", turnlog.Service.Checkout)
	opRevert    = restoring("revert", turnlog.Service.Revert)
	opRedo      = restoring("redo", turnlog.Service.Redo)
	opGC        = plain("gc", turnlog.Service.GC)
	opForget    = plain("forget", turnlog.Service.Forget)
	opFsck      = plain("fsck", turnlog.Service.Fsck)

	operations = []handler{
		opSnapshot, opBegin, opEnd, opToolBegin, opToolEnd, opWarm, opTag, opLog, opShow, opStatus,
		opDiff, opCat, opCheckout, opRevert, opRedo, opGC, opForget, opFsck,
	}
)

// handler is an operation without its types.
type handler interface {
	is(name string) bool
	blank() any
	decode(*gob.Decoder) (invocation, error)
}

// invocation is an operation with its request.
type invocation func(context.Context, turnlog.Service, io.Writer) (any, error)

func (op operation[Request, Result]) is(name string) bool { return name == op.name }

func (operation[Request, Result]) blank() any { return new(Result) }

func (op operation[Request, Result]) decode(decoder *gob.Decoder) (invocation, error) {
	var req Request
	err := decoder.Decode(&req)
	return func(ctx context.Context, s turnlog.Service, out io.Writer) (any, error) {
		return op.run(s, ctx, req, out)
	}, err
}

const module = "github.com/undo-engine/undo"

// greeting names this build: by its release, so that a program that links the
// engine can share a resident with undo, or else by its executable.
var greeting = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && m.Replace == nil && strings.HasPrefix(m.Version, "v") && !strings.HasSuffix(m.Version, "+dirty") {
				return "undo " + m.Version + "\n"
			}
		}
	}
	// The start of a Go executable holds a hash of all of it.
	start := make([]byte, 32<<10)
	if path, err := os.Executable(); err == nil {
		if file, err := os.Open(path); err == nil {
			_, _ = io.ReadFull(file, start)
			_ = file.Close()
		}
	}
	return "undo " + cas.Sum(start).String() + "\n"
})
