// Package picker is the full-screen browser of "undo rewind". Start at [Pick].
//
// It is a stack of steps: the turn, the way back, the files, the plan. Enter
// pushes the next step and Esc pops one. The picker only reads; its caller
// carries out the [Choice], so the outcome stays on the terminal afterwards.
package picker

import (
	"context"
	"fmt"
	"strconv"
	"sync"

	"github.com/gdamore/tcell/v2"

	"github.com/undo-engine/undo/cli/render"
	"github.com/undo-engine/undo/turnlog"
)

// Connect lends the engine for one piece of work. The picker never holds it
// while it waits for a key, so agents go on recording.
type Connect func(ctx context.Context, use func(turnlog.Service) error) error

// Choice is a restore that the person confirmed.
type Choice struct {
	Turn int
	// GoBack chooses a checkout of the state before the turn over a revert.
	GoBack bool
	// Paths is empty unless the person changed the ticks.
	Paths []string
	// Unsure is set if a file that may be somebody else's work was ticked.
	Unsure bool
}

// Checkout is the request for a choice with GoBack.
func (c Choice) Checkout() turnlog.CheckoutRequest {
	return turnlog.CheckoutRequest{Ref: strconv.Itoa(c.Turn) + "~1", Paths: c.Paths}
}

// Revert is the request for a choice without GoBack.
func (c Choice) Revert() turnlog.RevertRequest {
	return turnlog.RevertRequest{Ref: strconv.Itoa(c.Turn), Paths: c.Paths, Unsure: c.Unsure}
}

// plan is the dry run of the choice.
func (c Choice) plan(ctx context.Context, s turnlog.Service) (render.Restore, error) {
	if c.GoBack {
		request := c.Checkout()
		request.DryRun = true
		result, err := s.Checkout(ctx, request)
		return render.CheckedOut(request, result), err
	}
	request := c.Revert()
	request.DryRun = true
	result, err := s.Revert(ctx, request)
	return render.Reverted(request, result), err
}

// step is one screen.
type step interface {
	// enter is called whenever the step comes to the top.
	enter(*picker)
	// key reports whether the step used the key.
	key(*picker, *tcell.EventKey) bool
	// draw fills the body, and returns the texts of the top and bottom lines.
	draw(p *picker, body area) (title, keys string)
}

type picker struct {
	ctx     context.Context
	screen  tcell.Screen
	connect Connect
	root    string

	steps []step
	// pane is the text beside the list, or the plan.
	pane pane
	// choice is set when the person confirms.
	choice *Choice

	loads      sync.WaitGroup
	cancelLoad context.CancelFunc
	loaded     chan func()
}

// Pick lets the person choose among the turns of log. It returns nil if they
// leave without confirming.
func Pick(ctx context.Context, log turnlog.LogResult, connect Connect) (*Choice, error) {
	screen, err := tcell.NewScreen()
	if err == nil {
		err = screen.Init()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use this terminal full-screen (%w); use undo log and undo revert", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	p := &picker{ctx: ctx, screen: screen, connect: connect, root: log.Root, cancelLoad: func() {}, loaded: make(chan func())}
	defer p.loads.Wait() // a load may have the store open
	defer screen.Fini()
	defer cancel()

	events := make(chan tcell.Event, 64)
	go screen.ChannelEvents(events, ctx.Done())
	p.push(newTurnStep(log.Turns))
	for len(p.steps) > 0 && p.choice == nil {
		if len(events) == 0 {
			p.draw()
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case show := <-p.loaded:
			show()
		case event := <-events:
			if err := p.handle(event); err != nil {
				return nil, err
			}
		}
	}
	return p.choice, nil
}

func (p *picker) handle(event tcell.Event) error {
	switch event := event.(type) {
	case nil:
		return context.Canceled
	case *tcell.EventError:
		return fmt.Errorf("read the terminal: %w", event)
	case *tcell.EventResize:
		p.screen.Sync()
	case *tcell.EventKey:
		switch {
		case event.Key() == tcell.KeyCtrlC:
			return context.Canceled
		case p.top().key(p, event), p.pane.key(event):
		case event.Key() == tcell.KeyEscape:
			p.pop()
		case typed(event) == 'q':
			p.steps = nil
		}
	}
	return nil
}

func (p *picker) top() step { return p.steps[len(p.steps)-1] }

func (p *picker) push(s step) {
	p.steps = append(p.steps, s)
	s.enter(p)
}

func (p *picker) pop() {
	if p.steps = p.steps[:len(p.steps)-1]; len(p.steps) > 0 {
		p.top().enter(p)
	}
}

// show puts a page in the pane, and drops any load that was meant for it.
func (p *picker) show(page render.Page) {
	p.cancelLoad()
	p.pane = pane{page: page}
}

// load runs fetch in the background, so that keys never wait for the engine.
// Its result goes to use unless a later load or show has replaced it.
func load[T any](p *picker, fetch func(context.Context, turnlog.Service) (T, error), use func(T)) {
	p.show(render.Page{{render.Dim.Text("Loading…")}})
	ctx, cancel := context.WithCancel(p.ctx)
	p.cancelLoad = cancel
	p.loads.Go(func() {
		var result T
		err := p.connect(ctx, func(s turnlog.Service) (err error) {
			result, err = fetch(ctx, s)
			return err
		})
		deliver := func() {
			switch {
			case ctx.Err() != nil:
			case err != nil:
				p.show(render.Failure(&turnlog.Error{Message: err.Error()}))
				p.pane.wrap = true
			default:
				use(result)
			}
		}
		select {
		case p.loaded <- deliver:
		case <-ctx.Done():
		}
	})
}

func (p *picker) draw() {
	p.screen.Clear()
	width, height := p.screen.Size()
	whole := area{screen: p.screen, width: width, height: height}
	title, keys := p.top().draw(p, whole.rows(1, height-2))
	whole.bar(0, render.Line{render.Bold.Text(" " + title), render.Plain.Text("  " + render.Path(p.root))})
	whole.bar(height-1, render.Line{render.Plain.Text(" " + keys)})
	p.screen.Show()
}

// drawPane puts the pane on the right of body, and returns the left.
func (p *picker) drawPane(body area) area {
	left := body.columns(0, min(body.width*9/20, 60))
	for y := range body.height {
		body.put(left.width, y, render.Line{render.Dim.Text("│")}, tcell.StyleDefault)
	}
	p.pane.draw(body.columns(left.width+2, body.width-left.width-2))
	return left
}

// typed returns the character of a key, or zero.
func typed(event *tcell.EventKey) rune {
	if event.Key() != tcell.KeyRune {
		return 0
	}
	return event.Rune()
}
