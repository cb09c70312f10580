package cli

import (
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/undo-engine/undo/cli/render"
)

// topic is a table that help and the man page both print.
type topic struct {
	title string
	rows  [][2]string
}

func refsTopic() topic {
	return topic{"Refs", [][2]string{
		{"14, TAG, key:K", "that turn, or the workspace as it left it"},
		{"turn", "the latest turn, or the workspace as it left it"},
		{"turn~N, 14~N", "the Nth turn before; as a state, before the last N turns"},
	}}
}

func helpCommand() *command {
	return &command{
		name: "help", group: groupManual, usage: "[COMMAND]",
		summary:  "explain a command, with examples",
		examples: "undo help revert",
		maxArgs:  2, operands: []completer{completeCommands},
		scope: scopeNone,
		run: func(in *invocation) error {
			c := in.command.parent
			for _, name := range in.operands {
				sub := c.subcommand(name)
				if sub == nil {
					return c.unknownSubcommand(name)
				}
				c = sub
			}
			return in.help(c)
		},
	}
}

func (in *invocation) help(c *command) error {
	page := helpPage(c)
	if in.json {
		return in.printJSON(map[string]string{"help": string(page.Bytes(false))})
	}
	in.stdout.Page(page)
	return nil
}

func helpPage(c *command) render.Page {
	var page render.Page
	page.Add(render.Bold.Text(c.fullName()), render.Plain.Text(": "+c.summary))
	page.Add()
	page.Addf("Usage: %s", c.synopsis())
	if c.details != "" {
		page.Add()
		page.AddText(render.Plain, c.details)
	}
	if c.examples != "" {
		page.Add()
		page.Add(render.Bold.Text("Examples"))
		page.AddText(render.Plain, "  "+strings.ReplaceAll(c.examples, "\n", "\n  "))
	}
	topics := c.subcommandTopics()
	if c.parent == nil || strings.Contains(c.usage, "REF") || strings.Contains(c.usage, "TURN") {
		topics = append(topics, refsTopic())
	}
	for _, t := range append(topics, flagsTopic(c.allFlags())) {
		page.Add()
		page.Add(render.Bold.Text(t.title))
		var rows [][]render.Line
		for _, row := range t.rows {
			rows = append(rows, render.Cells(render.Cyan.Textf("%-10s", row[0]), render.Plain.Text(row[1])))
		}
		page.AddTable(2, rows)
	}
	return page
}

// subcommandTopics lists the subcommands by group.
func (c *command) subcommandTopics() []topic {
	var topics []topic
	for _, sub := range c.subcommands {
		if sub.group == "" {
			continue
		}
		i := slices.IndexFunc(topics, func(t topic) bool { return t.title == sub.group })
		if i < 0 {
			i, topics = len(topics), append(topics, topic{title: sub.group})
		}
		topics[i].rows = append(topics[i].rows, [2]string{sub.name, sub.summary})
	}
	return topics
}

func flagsTopic(flags []urfave.Flag) topic {
	t := topic{title: "Flags"}
	for _, flag := range visible(flags) {
		var names []string
		for _, name := range slices.Backward(flag.Names()) {
			names = append(names, spell(name))
		}
		value, usage := describe(flag)
		t.rows = append(t.rows, [2]string{strings.TrimSpace(strings.Join(names, ", ") + " " + value), usage})
	}
	return t
}

// describe returns the name of a flag's value, if it has one, and its purpose.
func describe(flag urfave.Flag) (value, usage string) {
	usage = flag.(urfave.DocGenerationFlag).GetUsage()
	if parts := strings.Split(usage, "`"); len(parts) == 3 {
		return parts[1], strings.Join(parts, "")
	}
	return "", usage
}

func visible(flags []urfave.Flag) []urfave.Flag {
	return (&urfave.Command{Flags: flags}).VisibleFlags()
}
