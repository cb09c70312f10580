package main

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

const method = `Each figure is a median, with the number of runs in small print. The tools take turns, as whole processes, each on its
own copy of the same files, less those that git ignores. The page cache is warm and the disks are synced before each run.
Making a peer's empty store is not timed.

A multiple is the best peer's figure over undo's, so above 1 undo is ahead. Without its resident process, undo stands
against the peers that have no watcher. Peak memory is the resident set, mapped files included, plus the peak of the tool's
daemon since it started; it cannot read below that of the small process that starts the commands. Peak heap is anonymous
memory, sampled every 20 ms. Store sizes are allocated blocks, with daemons stopped.
`

func (t tree) title() string {
	if t.Files == 1 {
		return t.Name
	}
	return fmt.Sprintf("%s: %s files, %s", t.Name, humanize.Comma(int64(t.Files)), size.format(float64(t.Bytes)))
}

func (r *report) markdown() []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, "# Benchmark results\n\n%s; %s; seed %d. %d restores verified.\n", r.Date.Format(time.DateOnly), r.Machine, r.Seed, r.Restores)
	for _, note := range r.Notes {
		fmt.Fprintf(&out, "\n**Note:** %s\n", note)
	}
	for _, t := range r.Trees {
		if rows := slices.DeleteFunc(slices.Clone(r.Rows), func(w *row) bool { return w.Tree != t.Name }); len(rows) > 0 {
			fmt.Fprintf(&out, "\n## %s\n\n", t.title())
			r.table(&out, rows)
		}
	}
	fmt.Fprintf(&out, "\n## Method\n\n%s\n", method)
	for _, tool := range r.Tools {
		fmt.Fprintf(&out, "- **%s** (%s): %s\n", tool.Name, tool.Version, tool.Method)
	}
	return out.Bytes()
}

// table writes rows with a column for each tool and each multiple that they hold.
func (r *report) table(out *bytes.Buffer, rows []*row) {
	lines := make([]string, len(rows))
	for i, w := range rows {
		lines[i] = "| " + w.Measure + " |"
	}
	header, rule := "| |", "|---|"
	column := func(title, tool string, text func(*row, *cell) string) {
		texts := make([]string, len(rows))
		for i, w := range rows {
			if c := w.Cells[tool]; c != nil {
				texts[i] = text(w, c)
			}
		}
		if strings.Join(texts, "") == "" {
			return
		}
		header, rule = header+" "+title+" |", rule+"--:|"
		for i := range lines {
			lines[i] += " " + texts[i] + " |"
		}
	}
	for _, tool := range r.Tools {
		column(tool.Name, tool.Name, func(w *row, c *cell) string {
			if w.Unit != seconds {
				return w.Unit.format(c.Median)
			}
			return fmt.Sprintf("%s <sub>%d</sub>", w.Unit.format(c.Median), len(c.Samples))
		})
	}
	for _, tool := range r.Tools {
		column("multiple: "+tool.Name, tool.Name, func(_ *row, c *cell) string {
			if c.BestPeer == "" {
				return ""
			}
			return fmt.Sprintf("**%s** %s", ratio.format(c.Multiple), c.BestPeer)
		})
	}
	fmt.Fprintf(out, "%s\n%s\n%s\n", header, rule, strings.Join(lines, "\n"))
}
