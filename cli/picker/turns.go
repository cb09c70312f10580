package picker

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gdamore/tcell/v2"

	"github.com/undo-engine/undo/cli/render"
	"github.com/undo-engine/undo/turnlog"
)

const (
	// previewFiles bounds the work of moving the cursor over a huge turn.
	previewFiles = 40
	// listedFiles leaves room for the first difference on a small screen.
	listedFiles = 8
)

// turnStep lists the turns, with the selected one's changes beside them.
type turnStep struct {
	all, matching []turnlog.Turn
	list          list
	query         string
	searching     bool
	// width is the pane's, as last drawn.
	width int
}

func newTurnStep(turns []turnlog.Turn) *turnStep {
	return &turnStep{all: turns, matching: turns, list: list{length: len(turns)}}
}

func (s *turnStep) enter(p *picker) {
	if len(s.matching) == 0 {
		p.show(render.Page{{render.Dim.Text("No turn matches.")}})
		return
	}
	turn := s.matching[s.list.cursor]
	load(p, func(ctx context.Context, service turnlog.Service) (render.Page, error) {
		return preview(ctx, service, turn)
	}, func(changes render.Page) {
		heading := fold(render.Page{{render.Bold.Text(render.Summary(render.Title(turn), 400))}}, s.width)
		p.show(slices.Concat(heading, render.Page{nil}, changes))
	})
}

// preview lists a turn's first files, and then their differences.
func preview(ctx context.Context, service turnlog.Service, turn turnlog.Turn) (render.Page, error) {
	ref := strconv.Itoa(turn.Number)
	shown, err := service.Show(ctx, turnlog.ShowRequest{Ref: ref})
	if err != nil {
		return nil, err
	}
	var rows [][]render.Line
	var paths []string
	for _, change := range shown.Changes[:min(len(shown.Changes), previewFiles)] {
		rows = append(rows, render.Cells(render.Status(change.FileChange), render.Name(change.FileChange)))
		if !change.Outside {
			paths = append(paths, change.Path)
		}
	}
	var page render.Page
	rows = rows[:min(len(rows), listedFiles)]
	page.AddTable(0, rows)
	if more := len(shown.Changes) - len(rows); more > 0 {
		page.Add(render.Dim.Textf("and %s", render.Count(more, "more change")))
	}
	if len(rows) == 0 {
		page.Add(render.Dim.Text("This turn changed no file."))
	}
	if len(paths) == 0 {
		return page, nil
	}
	diff, err := service.Diff(ctx, turnlog.DiffRequest{Turn: ref, Paths: paths})
	page.Add()
	page = append(page, render.View{}.Diff(diff)...)
	if len(shown.Changes) > previewFiles {
		page.Add(render.Dim.Textf("The rest is in: undo show %s --patch", ref))
	}
	return page, err
}

func (s *turnStep) key(p *picker, event *tcell.EventKey) bool {
	switch key, before := event.Key(), s.list.cursor; {
	case s.searching && key == tcell.KeyRune:
		s.search(p, s.query+string(event.Rune()))
	case s.searching && (key == tcell.KeyBackspace || key == tcell.KeyBackspace2):
		_, size := utf8.DecodeLastRuneInString(s.query)
		s.search(p, s.query[:len(s.query)-size])
	case key == tcell.KeyEscape && (s.searching || s.query != ""):
		s.searching = false
		s.search(p, "")
	case typed(event) == '/':
		s.searching = true
	case s.list.key(event):
		if s.list.cursor != before {
			s.enter(p)
		}
	case key == tcell.KeyEnter && len(s.matching) > 0:
		s.searching = false
		p.push(&wayStep{turn: s.matching[s.list.cursor], list: list{length: 2}})
	default:
		return false
	}
	return true
}

// search keeps the turns that hold every word of the query.
func (s *turnStep) search(p *picker, query string) {
	words := strings.Fields(strings.ToLower(query))
	s.query, s.matching = query, nil
	for _, t := range s.all {
		text := strings.ToLower(fmt.Sprintln(t.Number, render.Title(t), t.Agent, t.Session, strings.Join(t.Tags, " ")))
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }) {
			s.matching = append(s.matching, t)
		}
	}
	s.list = list{length: len(s.matching)}
	s.enter(p)
}

func (s *turnStep) draw(p *picker, body area) (string, string) {
	left := p.drawPane(body)
	s.width = body.width - left.width - 2
	digits := len(strconv.Itoa(s.all[0].Number))
	indent := render.Plain.Text(strings.Repeat(" ", digits+1))
	s.list.draw(left, func(i int) render.Page {
		t := s.matching[i]
		about := render.Line{indent, render.Dim.Text(render.Age(t.Began) + " ")}
		if tally := render.Tally(t.Counts); len(tally) > 0 {
			about = append(append(about, tally...), render.Plain.Text(" "))
		}
		item := render.Page{
			{render.Yellow.Textf("%*d ", digits, t.Number), render.Plain.Text(render.Summary(render.Title(t), left.width))},
			append(append(about, render.Marks(t)...), render.Cyan.Text(render.Author(t))),
		}
		if t.Edits.Total() > 0 {
			item = append(item, editsLine(t.Edits))
		}
		for _, edits := range t.EarlierEdits {
			item = append(item, editsLine(edits.Counts))
		}
		return item
	})
	heading := "Pick a turn"
	if s.query != "" {
		heading = fmt.Sprintf("Pick a turn (%d of %d match %q)", len(s.matching), len(s.all), s.query)
	}
	if s.searching {
		return heading, "Search: " + s.query + "_   ↑↓ move  Enter choose  Esc clear"
	}
	return heading, "↑↓ move  / search  PgUp PgDn ←→ scroll the diff  Enter choose  Esc leave"
}

func editsLine(counts turnlog.Counts) render.Line {
	return append(render.Line{render.Dim.Text("── your own edits ")}, render.Tally(counts)...)
}
