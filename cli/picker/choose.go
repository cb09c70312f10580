package picker

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/gdamore/tcell/v2"

	"github.com/undo-engine/undo/cli/render"
	"github.com/undo-engine/undo/turnlog"
)

// wayStep asks whether to revert the turn or to go back to before it.
type wayStep struct {
	turn turnlog.Turn
	list list
}

func (s *wayStep) goBack() bool { return s.list.cursor == 1 }

func (s *wayStep) enter(p *picker) {
	meaning := "Only this turn's changes are taken back. Later turns and your own edits stay, merged line by line."
	if s.goBack() {
		meaning = "The workspace becomes as it was when this turn began. Later turns and your own edits since are taken back too."
	}
	p.show(render.Page{
		{render.Bold.Text(render.Summary(render.Title(s.turn), 200))}, nil,
		{render.Plain.Text(meaning)}, nil,
		{render.Dim.Text("You see the plan first, and undo redo takes it back.")},
	})
	p.pane.wrap = true
}

func (s *wayStep) key(p *picker, event *tcell.EventKey) bool {
	switch {
	case s.list.key(event):
		s.enter(p)
	case event.Key() == tcell.KeyEnter:
		p.push(&fileStep{choice: Choice{Turn: s.turn.Number, GoBack: s.goBack()}})
	default:
		return false
	}
	return true
}

func (s *wayStep) draw(p *picker, body area) (string, string) {
	ways := []string{" Take back this turn", " Go back to before it"}
	s.list.draw(p.drawPane(body), func(i int) render.Page { return render.Page{{render.Plain.Text(ways[i])}} })
	return fmt.Sprintf("Turn %d: pick the way back", s.turn.Number), "↑↓ move  Enter choose  Esc back"
}

// fileStep lists the files that the restore would touch, to be ticked.
type fileStep struct {
	choice  Choice
	planned bool
	files   []turnlog.RestoredFile
	ticked  []bool
	list    list
}

func unsure(file turnlog.RestoredFile) bool { return file.Needs == "unsure" }

func (s *fileStep) enter(p *picker) {
	switch {
	case !s.planned:
		load(p, s.choice.plan, func(plan render.Restore) {
			s.planned, s.files, s.list.length = true, plan.Files, len(plan.Files)
			for _, file := range s.files {
				s.ticked = append(s.ticked, !unsure(file))
			}
			s.enter(p)
		})
	case len(s.files) == 0:
		p.show(render.Page{{render.Plain.Text("No file needs changing.")}})
	default:
		s.preview(p, s.files[s.list.cursor])
	}
}

func (s *fileStep) preview(p *picker, file turnlog.RestoredFile) {
	request := turnlog.DiffRequest{Turn: s.choice.Revert().Ref, Paths: []string{file.Path}}
	if s.choice.GoBack {
		request.Turn, request.From = "", s.choice.Checkout().Ref
	}
	page := render.Page{{render.Bold.Text(render.RestoredPath(file))}}
	if file.Reason != "" {
		page.Add(render.Yellow.Text(file.Reason))
	}
	if file.Dir || file.Needs == "outside" {
		p.show(page)
		return
	}
	load(p, func(ctx context.Context, service turnlog.Service) (turnlog.DiffResult, error) {
		return service.Diff(ctx, request)
	}, func(diff turnlog.DiffResult) {
		page.Add(render.Dim.Text("The change to take back:"))
		for _, file := range diff.Files {
			page = append(page, render.Hunks(file)...)
		}
		p.show(page)
	})
}

func (s *fileStep) key(p *picker, event *tcell.EventKey) bool {
	switch {
	case len(s.files) == 0:
		return false
	case s.list.key(event):
		s.enter(p)
	case typed(event) == ' ':
		s.ticked[s.list.cursor] = !s.ticked[s.list.cursor]
	case typed(event) == 'a':
		s.ticked = slices.Repeat([]bool{slices.Contains(s.ticked, false)}, len(s.files))
	case event.Key() == tcell.KeyEnter:
		if choice, ok := s.narrowed(); ok {
			p.push(&planStep{choice: choice})
		}
	default:
		return false
	}
	return true
}

// narrowed limits the choice to the ticked files. It is not ok if there are
// none, since no paths would mean all of them.
func (s *fileStep) narrowed() (choice Choice, ok bool) {
	choice = s.choice
	holdsUnticked := map[string]bool{}
	for i, file := range s.files {
		choice.Unsure = choice.Unsure || s.ticked[i] && unsure(file)
		for dir := path.Dir(file.Path); !s.ticked[i] && !holdsUnticked[dir]; dir = path.Dir(dir) {
			holdsUnticked[dir] = true
		}
	}
	whole := true
	for i, file := range s.files {
		// Without Unsure, the engine leaves the unsure files out by itself.
		whole = whole && (s.ticked[i] || unsure(file) && !choice.Unsure)
		// A directory would bring along everything in it.
		if s.ticked[i] && !holdsUnticked[file.Path] {
			choice.Paths = append(choice.Paths, file.Path)
		}
	}
	ok = len(choice.Paths) > 0
	if whole {
		choice.Paths = nil
	}
	return choice, ok
}

func (s *fileStep) draw(p *picker, body area) (string, string) {
	s.list.draw(p.drawPane(body), func(i int) render.Page {
		file, box := s.files[i], "[ ] "
		if s.ticked[i] {
			box = "[x] "
		}
		line := render.Line{render.Plain.Text(box)}
		if unsure(file) {
			line = append(line, render.Yellow.Text("unsure "))
		} else if !file.Action.Wrote() {
			line = append(line, render.Red.Text(string(file.Action)+" "))
		}
		return render.Page{append(line, render.Plain.Text(render.RestoredPath(file)))}
	})
	heading := fmt.Sprintf("Turn %d: tick the files", s.choice.Turn)
	switch {
	case len(s.files) == 0:
		return heading, "Esc back"
	case !slices.Contains(s.ticked, true):
		return heading, "↑↓ move  Space tick  a all  Esc back"
	}
	return heading, "↑↓ move  Space tick  a all or none  Enter see the plan  Esc back"
}

// planStep shows the dry run. Its key is not Enter, so that no run of Enters
// can carry somebody past it.
type planStep struct {
	choice Choice
	// ready is set once a plan that changes something is on the screen.
	ready bool
}

func (s *planStep) enter(p *picker) {
	load(p, s.choice.plan, func(plan render.Restore) {
		s.ready = plan.Writes() > 0
		p.show(append(render.View{}.Plan(plan), render.Warnings(plan.Warnings)...))
		p.pane.wrap = true
	})
}

func (s *planStep) key(p *picker, event *tcell.EventKey) bool {
	switch {
	case typed(event) == 'y' && s.ready:
		p.choice = &s.choice
	case typed(event) == 'n':
		p.pop()
	default:
		return false
	}
	return true
}

func (s *planStep) draw(p *picker, body area) (string, string) {
	p.pane.draw(body.columns(1, body.width-2))
	heading := fmt.Sprintf("Turn %d: the plan", s.choice.Turn)
	if !s.ready {
		return heading, "Esc back"
	}
	return heading, "y do it  Esc back  ↑↓ scroll"
}
