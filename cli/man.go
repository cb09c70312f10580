package cli

import (
	"fmt"
	"strings"
)

func manCommand() *command {
	return &command{
		name: "man", group: groupManual,
		summary: "print the man page",
		examples: `undo man | man -l -
undo man > ~/.local/share/man/man1/undo.1`,
		scope: scopeNone,
		run:   func(in *invocation) error { return in.printDocument("man", manPage(in.command.parent)) },
	}
}

// manPage is written here because urfave/cli's own writer needs a Markdown
// parser whose start-up every command would pay for; the build tag
// urfave_cli_no_docs leaves that parser out.
func manPage(root *command) string {
	var m roff
	fmt.Fprintf(&m, ".TH UNDO 1 \"\" \"undo %s\" \"User Commands\"\n", version())
	m.block(".SH NAME", root.name+" - "+root.summary)
	m.block(".SH SYNOPSIS", root.synopsis())
	m.block(".SH DESCRIPTION", root.details)
	m.examples(root.examples)
	m.section(flagsTopic(root.allFlags()))
	m.section(refsTopic())
	m.WriteString(".SH COMMANDS\n")
	for _, c := range root.all() {
		if c.group == "" || c.run == nil {
			continue
		}
		m.block(".SS", c.synopsis())
		m.block("", strings.ToUpper(c.summary[:1])+c.summary[1:]+".\n"+c.details)
		m.table(flagsTopic(c.flags))
		m.examples(c.examples)
	}
	m.section(topic{"Exit status", [][2]string{
		{"0", "done"},
		{"1", "failed, and the workspace is untouched"},
		{"2", "the command line is wrong"},
		{"3", "done in part; the output names what was left"},
		{"130", "interrupted"},
	}})
	m.section(topic{"Environment", [][2]string{
		{"UNDO_HOME", "the folder of all stores and of the settings file config.toml; ~/.undo by default"},
		{"UNDO_RESIDENT", "0 keeps the background process from being started"},
		{"UNDO_PAGER, PAGER", "the pager for long output, less by default; empty for none"},
		{"NO_COLOR", "any value turns colour off"},
	}})
	return m.String()
}

// roff builds a page for the man macros.
type roff struct{ strings.Builder }

// block writes a request, if there is one, and then text that is only text.
func (m *roff) block(request, text string) {
	if request != "" {
		m.WriteString(request + "\n")
	}
	literal := strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`)
	for line := range strings.Lines(text) {
		m.WriteString(`\&` + literal.Replace(strings.TrimSuffix(line, "\n")) + "\n")
	}
}

func (m *roff) section(t topic) {
	m.WriteString(".SH " + strings.ToUpper(t.title) + "\n")
	m.table(t)
}

func (m *roff) table(t topic) {
	for _, row := range t.rows {
		m.block(".TP\n.B", row[0])
		m.block("", row[1])
	}
}

func (m *roff) examples(lines string) {
	if lines != "" {
		m.block(".PP\n.RS 2\n.nf", lines)
		m.WriteString(".fi\n.RE\n")
	}
}
