package terminal

import (
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/undo-engine/undo/cli/render"
	"github.com/undo-engine/undo/turnlog"
)

const clearLine = "\r\x1b[K"

// ShowProgress returns a context under which long work draws a bar on the
// terminal. Call erase before printing anything else.
func (s *Stream) ShowProgress(ctx context.Context) (_ context.Context, erase func()) {
	if !s.controls {
		return ctx, func() {}
	}
	drawn := false
	draw := func(p turnlog.Progress) {
		width, _ := s.Size()
		fmt.Fprint(s, clearLine+render.Summary(progressLine(p), max(width-1, 20)))
		drawn = true
	}
	return turnlog.WithProgress(ctx, draw), func() {
		if drawn {
			fmt.Fprint(s, clearLine)
		}
	}
}

func progressLine(p turnlog.Progress) string {
	const cells = 24
	switch {
	case p.Total > 0:
		full := int(min(p.Done, p.Total) * cells / p.Total)
		bar := strings.Repeat("#", full) + strings.Repeat("-", cells-full)
		return fmt.Sprintf("%s [%s] %s of %s", p.Stage, bar, humanize.Comma(p.Done), humanize.Comma(p.Total))
	case p.Done > 0:
		return p.Stage + " " + humanize.Comma(p.Done)
	}
	return p.Stage
}
