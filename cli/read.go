package cli

import (
	"io"

	urfave "github.com/urfave/cli/v2"

	"github.com/undo-engine/undo/cli/render"
	"github.com/undo-engine/undo/turnlog"
)

func walkSessionFlag() urfave.Flag {
	return valueFlag("session", "let turn and ~ count only the turns of session `S`")
}

func verboseFlag() urfave.Flag {
	return boolFlag("verbose", "list every file, however many", "v")
}

func logCommand() *command {
	return &command{
		name: "log", group: groupRead, usage: "[-n N] [--all] [--session S] [-- PATH...]",
		summary: "list the turns, newest first",
		details: "FILES counts the paths that a turn added (+), modified (~) and deleted (-).",
		examples: `undo log -n 10 --files
undo log -- src/main.go`,
		flags: []urfave.Flag{
			valueFlag("n", "list at most `N` turns"),
			boolFlag("all", "add checkouts, undone turns and turns that changed nothing", "a"),
			valueFlag("session", "list only the turns of session `S`"),
			boolFlag("files", "name the first files of each turn"),
			boolFlag("changes", "name the first changes of each turn, with their IDs"),
		},
		tail: tailPaths, paged: true,
		run: func(in *invocation) error {
			limit, err := in.number("n")
			if err != nil {
				return err
			}
			result, err := call(in, turnlog.Service.Log, turnlog.LogRequest{
				Limit: limit, All: in.flags.Bool("all"), Session: in.flags.String("session"),
				Paths: in.paths(in.rest), Files: in.flags.Bool("files"), Changes: in.flags.Bool("changes"),
			})
			if err != nil {
				return err
			}
			if len(result.Turns) == 0 && !in.json {
				return in.reportEmptyLog(result)
			}
			return report(in, result, result.Warnings, render.View.Log)
		},
	}
}

// reportEmptyLog says where else to look for what the flags did not find.
func (in *invocation) reportEmptyLog(result turnlog.LogResult) error {
	return report(in, result, result.Warnings, func(v render.View, r turnlog.LogResult) render.Page {
		page := v.Log(r)
		if session := in.meantSession(); session != "" {
			page = append(page, v.Suggestion("A session goes by its whole ID", "log --session "+render.Shell(session))...)
		}
		return page
	})
}

func showCommand() *command {
	return &command{
		name: "show", group: groupRead, usage: "[TURN] [--patch]",
		summary: "list one turn's changes, and the tool call behind each",
		examples: `undo show
undo show 14 --patch`,
		flags:   []urfave.Flag{boolFlag("patch", "add the lines that the turn changed", "p"), walkSessionFlag(), verboseFlag()},
		maxArgs: 1, operands: []completer{completeRefs},
		paged: true,
		run:   show,
	}
}

// showResult is a turn, with its patches if they were asked for.
type showResult struct {
	turnlog.ShowResult
	Files []turnlog.FileDiff `json:"files,omitempty"`
}

func show(in *invocation) error {
	shown, err := call(in, turnlog.Service.Show, turnlog.ShowRequest{Ref: in.operand(0), Session: in.flags.String("session")})
	if err != nil {
		return err
	}
	var diff turnlog.DiffResult
	if in.flags.Bool("patch") {
		if diff, err = call(in, turnlog.Service.Diff, turnlog.DiffRequest{Turn: numberOf(shown.Turn)}); err != nil {
			return err
		}
	}
	// A pipe gets patches that apply, so they cannot be laid out.
	raw := !in.json && !in.stdout.Terminal
	err = report(in, showResult{shown, diff.Files}, shown.Warnings, func(v render.View, _ showResult) render.Page {
		page := append(v.Show(shown), in.missingBefore(shown)...)
		if len(diff.Files) > 0 {
			page.Add()
			if !raw {
				page = append(page, v.Diff(diff)...)
			}
		}
		return page
	})
	if err != nil || !raw {
		return err
	}
	return in.printPatches(diff)
}

func diffCommand() *command {
	return &command{
		name: "diff", group: groupRead, usage: "[REF [REF]] [--stat] [-- PATH...]",
		summary: "compare two states, or one with the workspace",
		details: `Without a ref it shows what is not recorded yet. To a pipe or a file it writes
a patch that git apply accepts.`,
		examples: `undo diff
undo diff turn~1 turn --stat
undo diff 12 14 -- src > change.patch`,
		flags:   []urfave.Flag{boolFlag("stat", "count the lines instead of showing them"), walkSessionFlag()},
		maxArgs: 2, operands: []completer{completeRefs}, tail: tailPaths,
		paged: true,
		run: func(in *invocation) error {
			request := turnlog.DiffRequest{
				From: in.operand(0), To: in.operand(1), Session: in.flags.String("session"),
				Paths: in.paths(in.rest), Stat: in.flags.Bool("stat"),
			}
			result, err := call(in, turnlog.Service.Diff, request)
			switch {
			case err != nil:
				return err
			case request.Stat:
				return report(in, result, result.Warnings, render.View.DiffStat)
			case in.json || in.stdout.Terminal:
				return report(in, result, result.Warnings, render.View.Diff)
			}
			in.warn(result.Warnings...)
			return in.printPatches(result)
		},
	}
}

func (in *invocation) printPatches(diff turnlog.DiffResult) error {
	for _, file := range diff.Files {
		if _, err := io.WriteString(in.stdout, file.Patch); err != nil {
			return err
		}
	}
	return nil
}
