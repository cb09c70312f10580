package turnlog

import "context"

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
		result := ShowResult{Notices: h.notices, Turn: h.describe(turn), Changes: describeEach(turn, changes)}
		edits, err := h.changes(turn.Edits)
		result.Edits = describeNet(edits)
		return result, err
	})
}
