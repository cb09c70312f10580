package hooks

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/undo-engine/undo/turnlog"
	"github.com/undo-engine/undo/turnlog/resident"
	"github.com/undo-engine/undo/turnlog/workspace"
)

// warmWait is enough to hand the resident process its first job.
const warmWait = 500 * time.Millisecond

// call is an event and the workspace that it belongs to.
type call struct {
	Event
	agent string
	ws    workspace.Workspace
}

// outcome is what came of reporting an event to the engine.
type outcome struct {
	Note     string
	Warnings []string
	Problem  string
}

func failure(err error) outcome {
	if errors.Is(err, context.DeadlineExceeded) {
		err = errSlow
	}
	return outcome{Problem: Describe(err)}
}

func (o outcome) slow() bool { return o.Problem == errSlow.Error() }

// locate finds the event's workspace, and files a subagent's event under the
// session that started it.
func locate(agent string, event Event) (call, error) {
	home, err := workspace.DefaultHome()
	if err != nil {
		return call{}, err
	}
	c := call{Event: event, agent: agent}
	var bound bool
	if c.ws, bound = home.ForSession(event.Session); bound {
		return c, nil
	}
	if c.ws, err = home.Find(event.Dir); err != nil {
		return call{}, err
	}
	if parent, isChild := notesOf(c.ws).parentOf(event.Session); isChild {
		if event.Kind == Begin || event.Kind == End {
			c.Kind = Ignore
		}
		c.Session, c.Call = parent, event.Session+"/"+event.Call
		if ws, bound := home.ForSession(parent); bound {
			c.ws = ws
		}
	}
	return c, nil
}

// handle does what the event asks and returns the reply.
func (c call) handle(ctx context.Context, wait time.Duration, payload []byte) reply {
	notes := notesOf(c.ws)
	switch c.Kind {
	case Child:
		notes.setParent(c.Session, c.Parent)
	case OwnCall:
		notes.setCaller(c.Input, c.Session)
	case Warm:
		c.warm(ctx)
	case Begin, ToolBegin, ToolEnd, End:
		if c.Kind == End && !c.ws.HasStore() {
			break // a session that never had a prompt
		}
		last, _ := LastReport(c.ws, c.agent)
		if c.Kind != Begin && last.Timeouts > 0 {
			// A first snapshot must not delay every tool call in full. But where
			// each scan is slow, a wait that stayed short would never succeed.
			wait = wait * time.Duration(min(last.Timeouts, 10)) / 10
		}
		ctx, cancel := context.WithTimeout(ctx, wait)
		defer cancel()
		return c.tell(c.send(ctx, payload), last)
	}
	return reply{}
}

func (c call) connect(ctx context.Context) (turnlog.Service, error) {
	return resident.Connect(ctx, c.ws, resident.Options{Start: true, Only: true})
}

// warm has the resident process read the workspace while the person types. A
// fault will show again at the prompt, which is the time to report it.
func (c call) warm(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, warmWait)
	defer cancel()
	if engine, err := c.connect(ctx); err == nil {
		defer engine.Close()
		_, _ = engine.Warm(ctx, turnlog.WarmRequest{})
	}
}

// send reports the event to the resident process, or else through a worker.
func (c call) send(ctx context.Context, payload []byte) outcome {
	engine, err := c.connect(ctx)
	if errors.Is(err, resident.ErrAbsent) {
		return delegate(ctx, c.agent, payload)
	}
	if err != nil {
		return failure(err)
	}
	defer engine.Close()
	return c.record(ctx, engine)
}

func (c call) record(ctx context.Context, engine turnlog.Service) outcome {
	var result turnlog.RecordResult
	var err error
	tool := turnlog.ToolRequest{Session: c.Session, Call: c.Call, Tool: c.Tool, Paths: c.Paths}
	switch c.Kind {
	case Begin:
		return c.begin(ctx, engine, c.beginRequest())
	case ToolBegin:
		return c.beginTool(ctx, engine, tool)
	case ToolEnd:
		result, err = engine.ToolEnd(ctx, tool)
	case End:
		result, err = engine.End(ctx, turnlog.EndRequest{Session: c.Session})
	}
	if err != nil {
		return failure(err)
	}
	return outcome{Warnings: result.Warnings}
}

func (c call) beginRequest() turnlog.BeginRequest {
	return turnlog.BeginRequest{Session: c.Session, Key: c.Key, Label: c.Label, Agent: c.agent, Tools: true}
}

func (c call) begin(ctx context.Context, engine turnlog.Service, request turnlog.BeginRequest) outcome {
	if err := c.ws.Bind(c.Session); err != nil {
		return failure(err)
	}
	result, err := engine.Begin(ctx, request)
	if err != nil {
		return failure(err)
	}
	notesOf(c.ws).clearMissedBegin(c.Session)
	begun := outcome{Warnings: result.Warnings}
	if result.Note != nil {
		begun.Note = result.Note.Text
	}
	return begun
}

// beginTool first makes up for a prompt that could not be recorded, so that
// the rest of its turn is protected, and not counted into the turn before.
func (c call) beginTool(ctx context.Context, engine turnlog.Service, tool turnlog.ToolRequest) outcome {
	var out outcome
	if request, missed := notesOf(c.ws).missedBegin(c.Session); missed {
		if out = c.begin(ctx, engine, request); out.Problem != "" {
			return out
		}
	}
	result, err := engine.ToolBegin(ctx, tool)
	if refusal, ok := errors.AsType[*turnlog.Error](err); ok && refusal.Code == turnlog.CodeUsage {
		tool.Paths = nil // more than the engine takes, so it counts as a shell
		result, err = engine.ToolBegin(ctx, tool)
	}
	if err != nil {
		out.Problem = failure(err).Problem
	}
	out.Warnings = append(out.Warnings, result.Warnings...)
	return out
}

// tell files the outcome for "undo status" and words the reply. The person
// hears of a lasting fault at each prompt, but not at each tool call.
func (c call) tell(out outcome, last Report) reply {
	var notices []string
	if out.Problem != "" {
		notices = append(notices, offNotice(out.Problem))
	} else if last.Problem != "" {
		notices = append(notices, "undo: protection is on again; what the agent changed meanwhile may be missing from its turn.")
	}
	for _, warning := range out.Warnings {
		notices = append(notices, "undo: "+warning)
	}
	report := Report{Problem: out.Problem, Told: strings.Join(notices, " ")}
	if out.slow() {
		report.Timeouts = last.Timeouts + 1
	}
	notes := notesOf(c.ws)
	if c.Kind == Begin && out.Problem != "" && c.ws.CreateStoreDir() == nil {
		notes.setMissedBegin(c.beginRequest())
	}
	notes.setReport(c.agent, report, last)

	var r reply
	if c.Kind == Begin || report.Told != last.Told {
		r.ToPerson = report.Told
	}
	if out.Note != "" {
		r.ToModel = &addenda{Event: c.Name, Text: out.Note}
	}
	return r
}
