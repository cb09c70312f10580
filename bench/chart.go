package main

import (
	"bytes"
	"fmt"
	"html"
	"slices"
)

// The chart is a grid of panels, one for each row, measured in pixels.
const (
	panelsAcross = 3
	panelWidth   = 370
	panelHeading = 44
	panelGap     = 16
	barPitch     = 19
	barHeight    = 13
	nameWidth    = 112
	longestBar   = 170
	margin       = 20
	chartHeading = 64
)

// chart draws each row as bars from zero, on a scale of its own. A measure's
// panels stand side by side, one for each tree.
func (r *report) chart() []byte {
	var rows []*row
	for _, first := range r.Rows {
		for _, t := range r.Trees {
			if w := r.find(t.Name, first.Measure); w != nil && !slices.Contains(rows, w) {
				rows = append(rows, w)
			}
		}
	}
	var panels bytes.Buffer
	y := chartHeading
	for line := range slices.Chunk(rows, panelsAcross) {
		bars := 0
		for i, w := range line {
			r.panel(&panels, w, margin+i*panelWidth, y)
			bars = max(bars, len(w.Cells))
		}
		y += panelHeading + bars*barPitch + panelGap
	}
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" role="img" font-family="system-ui, sans-serif" font-size="12" fill="#1f2328">
<title>Benchmark results</title>
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="%[3]d" y="30" font-size="17" font-weight="600">Benchmark results: shorter is better</text>
<text x="%[3]d" y="49" fill="#59636e">Medians; each panel has its own scale. %[4]s.</text>
%[5]s</svg>
`, 2*margin+panelsAcross*panelWidth, y, margin, html.EscapeString(r.Machine), &panels)
}

func (r *report) panel(out *bytes.Buffer, w *row, left, top int) {
	t := r.Trees[slices.IndexFunc(r.Trees, func(t tree) bool { return t.Name == w.Tree })]
	fmt.Fprintf(out, `<g transform="translate(%d %d)"><text y="18" font-weight="600">%s</text><text y="34" fill="#59636e">%s</text>`+"\n",
		left, top, html.EscapeString(w.Measure), html.EscapeString(t.title()))
	var longest float64
	for _, c := range w.Cells {
		longest = max(longest, c.Median)
	}
	y := panelHeading
	for _, tool := range r.Tools {
		c := w.Cells[tool.Name]
		if c == nil {
			continue
		}
		length, colour := 1.0, "#0969da"
		if c.Median > 0 {
			length = max(length, longestBar*c.Median/longest)
		}
		if tool.Peer {
			colour = "#afb8c1"
		}
		fmt.Fprintf(out, `<text y="%[1]d">%[2]s</text><rect x="%[3]d" y="%[4]d" width="%.1[5]f" height="%[6]d" fill="%[7]s"/><text x="%.1[8]f" y="%[1]d">%[9]s</text>`+"\n",
			y+barHeight-2, tool.Name, nameWidth, y, length, barHeight, colour, nameWidth+length+5, w.Unit.format(c.Median))
		y += barPitch
	}
	out.WriteString("</g>\n")
}
