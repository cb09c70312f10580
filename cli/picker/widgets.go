package picker

import (
	"iter"
	"strings"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/uniseg"

	"github.com/undo-engine/undo/cli/render"
)

// area is a rectangle of the screen. Nothing drawn on it spills out.
type area struct {
	screen              tcell.Screen
	x, y, width, height int
}

func (a area) rows(from, count int) area {
	a.y, a.height = a.y+from, max(count, 0)
	return a
}

func (a area) columns(from, count int) area {
	a.x, a.width = a.x+from, max(count, 0)
	return a
}

// glyph is what fills one or two cells.
type glyph struct {
	text  string
	width int
	style render.Style
}

func glyphs(line render.Line) iter.Seq[glyph] {
	return func(yield func(glyph) bool) {
		for _, span := range line {
			for chars := uniseg.NewGraphemes(strings.ReplaceAll(span.String(), "\t", "    ")); chars.Next(); {
				if !yield(glyph{chars.Str(), chars.Width(), span.Style}) {
					return
				}
			}
		}
	}
}

// put draws a line from column x, which may lie left of the area. An ellipsis
// marks a line that is cut off on the right.
func (a area) put(x, y int, line render.Line, base tcell.Style) {
	if y < 0 || y >= a.height || a.width == 0 {
		return
	}
	last := x
	for g := range glyphs(line) {
		if x+g.width > a.width {
			if x == a.width { // no cell is left, so the last glyph gives way
				x = last
			}
			a.screen.Put(a.x+max(x, 0), a.y+y, "…", base)
			return
		}
		if x >= 0 && g.width > 0 {
			a.screen.Put(a.x+x, a.y+y, g.text, styled(base, g.style))
		}
		last, x = x, x+g.width
	}
}

// bar draws a line in reverse video across the area.
func (a area) bar(y int, line render.Line) {
	reverse := tcell.StyleDefault.Reverse(true)
	a.put(0, y, render.Line{render.Plain.Text(strings.Repeat(" ", a.width))}, reverse)
	a.put(0, y, line, reverse)
}

func styled(base tcell.Style, style render.Style) tcell.Style {
	if _, _, attributes := base.Decompose(); style == render.Bold {
		return base.Bold(true)
	} else if attributes&tcell.AttrReverse != 0 {
		return base // a colour would become a patch of background
	}
	switch style {
	case render.Dim:
		return base.Dim(true)
	case render.Red:
		return base.Foreground(tcell.ColorMaroon)
	case render.Green:
		return base.Foreground(tcell.ColorGreen)
	case render.Yellow:
		return base.Foreground(tcell.ColorOlive)
	case render.Cyan:
		return base.Foreground(tcell.ColorTeal)
	}
	return base
}

// list is a cursor among items, of which only those in sight are laid out.
type list struct {
	length, cursor, top int
}

// key reports whether the key is one that moves the cursor.
func (l *list) key(event *tcell.EventKey) bool {
	switch {
	case event.Key() == tcell.KeyUp, typed(event) == 'k':
		l.cursor--
	case event.Key() == tcell.KeyDown, typed(event) == 'j':
		l.cursor++
	case event.Key() == tcell.KeyHome:
		l.cursor = 0
	case event.Key() == tcell.KeyEnd:
		l.cursor = l.length
	default:
		return false
	}
	l.cursor = max(min(l.cursor, l.length-1), 0)
	return true
}

// draw scrolls the cursor into sight, and marks the first line of its item.
func (l *list) draw(a area, item func(i int) render.Page) {
	if l.length == 0 {
		return
	}
	highest := l.cursor
	for used := len(item(highest)); highest > l.top; highest-- {
		if used += len(item(highest - 1)); used > a.height {
			break
		}
	}
	l.top = highest
	for i, y := l.top, 0; i < l.length && y < a.height; i++ {
		for n, line := range item(i) {
			if i == l.cursor && n == 0 {
				a.bar(y, append(render.Line{render.Plain.Text(">")}, line...))
			} else {
				a.put(1, y, line, tcell.StyleDefault)
			}
			y++
		}
	}
}

// pane is a page that scrolls.
type pane struct {
	page render.Page
	// wrap folds long lines instead of cutting them off.
	wrap      bool
	top, left int
	// height is as last drawn.
	height int
}

func (p *pane) key(event *tcell.EventKey) bool {
	const sideStep = 16
	switch event.Key() {
	case tcell.KeyPgDn:
		p.top += max(p.height-2, 1)
	case tcell.KeyPgUp:
		p.top -= max(p.height-2, 1)
	case tcell.KeyDown:
		p.top++
	case tcell.KeyUp:
		p.top--
	case tcell.KeyRight:
		p.left += sideStep
	case tcell.KeyLeft:
		p.left = max(p.left-sideStep, 0)
	default:
		return false
	}
	return true
}

func (p *pane) draw(a area) {
	page := p.page
	if p.wrap {
		page, p.left = fold(page, a.width), 0
	}
	p.height = a.height
	p.top = max(min(p.top, len(page)-a.height), 0)
	below := page[p.top:]
	for y, line := range below[:min(len(below), a.height)] {
		if more := len(below) - y; y == a.height-1 && more > 1 {
			a.put(0, y, render.Line{render.Dim.Textf("PgDn: %s more", render.Count(more, "line"))}, tcell.StyleDefault)
		} else {
			a.put(-p.left, y, line, tcell.StyleDefault)
		}
	}
}

// fold breaks lines to fit width, between words where it can.
func fold(page render.Page, width int) render.Page {
	var folded render.Page
	for _, line := range page {
		if line.Width() <= width {
			folded.Add(line...)
			continue
		}
		var row render.Line
		used, afterSpace := 0, 0
		for g := range glyphs(line) {
			if used+g.width > width && len(row) > 0 {
				if afterSpace == 0 {
					afterSpace = len(row)
				}
				folded.Add(row[:afterSpace]...)
				row, afterSpace = row[afterSpace:], 0
				used = row.Width()
			}
			row, used = append(row, g.style.Text(g.text)), used+g.width
			if g.text == " " {
				afterSpace = len(row)
			}
		}
		folded.Add(row...)
	}
	return folded
}
