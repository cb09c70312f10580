package turnlog

import (
	"context"
	"fmt"
)

// Show implements [Service].
func (e *Engine) Show(ctx context.Context, req ShowRequest) (ShowResult, error) {
	return read(ctx, e, "show", func(h *history) (ShowResult, error) {
		turn, err := h.resolveTurn(req.Ref, req.Session)
		if err != nil {
			return ShowResult{}, err
		}
		changes, err := h.changes(turn.Changes)
		if err != nil {
			return ShowResult{}, err
		}
		result := ShowResult{Notices: h.notices, Turn: h.describe(turn), Changes: make([]Change, 0, turn.Changes.Visible)}
		for _, c := range changes {
			if c.Visible() {
				id := fmt.Sprintf("%d.%d", turn.Number, len(result.Changes)+1)
				result.Changes = append(result.Changes, Change{id, describeChange(c), c.Call, c.Tool, c.Unsure, c.Outside()})
			}
		}
		edits, err := h.changes(turn.Edits)
		result.Edits = describeNet(edits)
		return result, err
	})
}
