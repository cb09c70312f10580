// Package render turns the engine's results into what people and programs
// read. Start at [View], whose methods each lay out one result as a [Page], and
// at [JSON].
//
// Names, prompts and file contents are chosen by others, so none may steer a
// terminal. A page is made of [Span]s, and every way to make a span escapes
// its text.
package render

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// Style is the look of a span. Its value is the terminal's code for that look.
type Style string

// The styles. Colour only ever repeats what the words say.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Span is a run of text that is safe to print.
type Span struct {
	Style Style
	text  string
}

// Text returns text as a span in this style.
func (s Style) Text(text string) Span { return Span{s, Escape(text)} }

// Textf is [Style.Text] with a format.
func (s Style) Textf(format string, args ...any) Span { return s.Text(fmt.Sprintf(format, args...)) }

// source returns a line of a file as a span, keeping its tabs.
func (s Style) source(line string) Span {
	cells := strings.Split(line, "\t")
	for i, cell := range cells {
		cells[i] = Escape(cell)
	}
	return Span{s, strings.Join(cells, "\t")}
}

// String returns the text, in which the only control character is the tab.
func (s Span) String() string { return s.text }

// Line is one line of a page.
type Line []Span

// Width is the number of terminal columns that the line fills.
func (l Line) Width() int {
	width := 0
	for _, span := range l {
		_, filled := fit(span.text, math.MaxInt)
		width += filled
	}
	return width
}

// String returns the line without styles.
func (l Line) String() string {
	var b strings.Builder
	for _, span := range l {
		b.WriteString(span.text)
	}
	return b.String()
}

// Page is the lines of one piece of output.
type Page []Line

// Add appends a line. With no spans, the line is blank.
func (p *Page) Add(spans ...Span) { *p = append(*p, spans) }

// Addf appends a line of plain text.
func (p *Page) Addf(format string, args ...any) { p.Add(Plain.Textf(format, args...)) }

// AddText appends each line of text, in one style.
func (p *Page) AddText(style Style, text string) {
	for line := range strings.Lines(text) {
		p.Add(style.source(trimEnding(line)))
	}
}

// AddTable appends rows with their cells aligned. A column that is empty in
// every row takes no room.
func (p *Page) AddTable(indent int, rows [][]Line) {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], cell.Width())
		}
	}
	*p = slices.Grow(*p, len(rows))
	for _, row := range rows {
		spans := len(row)
		for _, cell := range row {
			spans += len(cell)
		}
		line, padding := make(Line, 0, spans), indent
		for i, cell := range row {
			width := cell.Width()
			if width > 0 {
				line = append(append(line, Span{Plain, strings.Repeat(" ", padding)}), cell...)
				padding = 0
			}
			if widths[i] > 0 {
				padding += widths[i] - width + 2
			}
		}
		p.Add(line...)
	}
}

// Bytes returns the page as it is written out.
func (p Page) Bytes(colour bool) []byte {
	size := len(p)
	for _, line := range p {
		for _, span := range line {
			size += len(span.text)
		}
	}
	out := make([]byte, 0, size)
	for _, line := range p {
		for _, span := range line {
			if colour && span.Style != Plain {
				out = append(out, "\x1b["+string(span.Style)+"m"+span.text+"\x1b[0m"...)
			} else {
				out = append(out, span.text...)
			}
		}
		out = append(out, '\n')
	}
	return out
}

// Cells makes a table row with one span in each cell.
func Cells(spans ...Span) []Line {
	row := make([]Line, len(spans))
	for i := range spans {
		row[i] = spans[i : i+1 : i+1]
	}
	return row
}

func trimEnding(line string) string {
	return strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
}

// addMore ends a list that leaves out so many, if any.
func (p *Page) addMore(indent string, more int) {
	if more > 0 {
		p.Add(Dim.Textf("%sand %s more", indent, number(more)))
	}
}
