package cli

import (
	"github.com/undo-engine/undo/cli/render"
	"github.com/undo-engine/undo/turnlog/workspace"
	"io"
)

// report prints a result as JSON, or as layout has it followed by its warnings.
func report[Result any](in *invocation, result Result, warnings []string, layout func(render.View, Result) render.Page) error {
	if in.json {
		return in.printJSON(result)
	}
	page := layout(in.view(), result)
	if in.command.paged {
		in.stdout.Page(page)
	} else {
		in.stdout.Print(page)
	}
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

// printDocument prints text of our own making, or an object that holds it.
func (in *invocation) printDocument(key, text string) error {
	if in.json {
		return in.printJSON(map[string]string{key: text})
	}
	_, err := io.WriteString(in.stdout, text)
	return err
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
	view := render.View{Undo: "undo", Dir: in.dir, Settings: in.ws.Home.ConfigFile(), Verbose: in.flags.Bool("verbose")}
	view.Width, _ = in.stdout.Size()
	if _, inside := workspace.Within(in.ws.Root, in.dir); in.flags.IsSet("C") || !inside {
		view.Undo, view.Dir = render.Shell("undo", "-C", in.ws.Root), in.ws.Root
	}
	return view
}
