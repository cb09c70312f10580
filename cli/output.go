package cli

import (
	"github.com/undo-engine/undo/cli/render"
	"github.com/undo-engine/undo/turnlog/workspace"
)

// report prints a result as JSON, or as layout has it followed by its warnings.
func report[Result any](in *invocation, result Result, warnings []string, layout func(render.View, Result) render.Page) error {
	if in.json {
		return in.printJSON(result)
	}
	in.stdout.Print(layout(in.view(), result))
	in.warn(warnings...)
	return nil
}

// browse is report for a result that may be long enough for the pager.
func browse[Result any](in *invocation, result Result, warnings []string, layout func(render.View, Result) render.Page) error {
	if in.json {
		return in.printJSON(result)
	}
	in.stdout.Page(layout(in.view(), result))
	in.warn(warnings...)
	return nil
}

// say prints result as JSON, or else one sentence.
func (in *invocation) say(result any, format string, args ...any) error {
	if in.json {
		return in.printJSON(result)
	}
	in.stdout.Print(render.Page{{render.Plain.Textf(format, args...)}})
	return nil
}

func (in *invocation) printJSON(result any) error {
	encoded, err := render.JSON(result)
	if err == nil {
		_, err = in.stdout.Write(encoded)
	}
	return err
}

func (in *invocation) warn(warnings ...string) { in.stderr.Print(render.Warnings(warnings)) }

func (in *invocation) view() render.View {
	view := render.View{Undo: "undo", Dir: in.dir, Verbose: in.flags.Bool("verbose")}
	view.Width, _ = in.stdout.Size()
	if _, inside := workspace.Within(in.ws.Root, in.dir); in.flags.IsSet("C") || !inside {
		view.Undo, view.Dir = render.Shell("undo", "-C", in.ws.Root), in.ws.Root
	}
	return view
}
