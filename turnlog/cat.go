package turnlog

import (
	"context"
	"fmt"
	"io"

	"github.com/undo-engine/undo/objects"
)

// Cat implements [Service].
func (e *Engine) Cat(ctx context.Context, req CatRequest, out io.Writer) (CatResult, error) {
	var file objects.Node
	var from *history
	result, err := read(ctx, e, "cat", func(h *history) (CatResult, error) {
		state, err := h.resolveState(req.Ref, req.Session)
		if err != nil {
			return CatResult{}, err
		}
		filter, err := h.insideFilter([]string{req.Path})
		if err != nil {
			return CatResult{}, err
		}
		path := filter[0]
		if file, err = h.lookup(state.Moment, path); err == nil && file.Kind != objects.File {
			err = &Error{CodeUnknownRef, fmt.Sprintf("in %q, %q %s", req.Ref, path, whyNoFile(file)), "`undo log -- PATH` lists the turns that changed it"}
		}
		from = h
		return CatResult{h.notices, path, file.Size, file.ID.String()}, err
	})
	if err != nil {
		return result, err
	}
	if err := from.store.Copy(out, file.ID); err != nil {
		return result, explain(e.ws, fmt.Errorf("read %q: %w", result.Path, err))
	}
	return result, nil
}

func whyNoFile(node objects.Node) string {
	switch node.Kind {
	case objects.Dir:
		return "is a directory"
	case objects.Symlink:
		return "is a symlink to " + quote(node.Target)
	case objects.Uncovered:
		return fmt.Sprintf("was not covered (%s)", node.Reason)
	}
	return "does not exist"
}
