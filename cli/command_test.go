package cli

import (
	"os"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
)

func TestHelpExamplesAreValid(t *testing.T) {
	for _, c := range commands().all() {
		if c.group != "" && c.run != nil && c.examples == "" {
			t.Errorf("%s has no example", c.fullName())
		}
		script, err := syntax.NewParser().Parse(strings.NewReader(c.examples), c.fullName())
		if err != nil {
			t.Fatal(err)
		}
		syntax.Walk(script, func(node syntax.Node) bool {
			if call, ok := node.(*syntax.CallExpr); ok && call.Args[0].Lit() == "undo" {
				var args []string
				for _, word := range call.Args[1:] {
					args = append(args, c.examples[word.Pos().Offset():word.End().Offset()])
				}
				line := split(commands(), args)
				_, flagErr := line.flagArguments()
				for _, err := range []error{line.checkCommand(), flagErr, line.settleOperands()} {
					if err != nil {
						t.Errorf("undo %s: %v", strings.Join(args, " "), err)
					}
				}
			}
			return true
		})
	}
}

func TestHelpFitsEightyColumns(t *testing.T) {
	for _, c := range commands().all() {
		for _, line := range helpPage(c) {
			if line.Width() > 80 {
				t.Errorf("%s: %d columns: %s", c.fullName(), line.Width(), line)
			}
		}
	}
}

// A flag may precede its command, so its name alone must say if a value follows.
func TestAFlagHasOneShape(t *testing.T) {
	shapes := map[string]bool{}
	for _, c := range commands().all() {
		for _, flag := range c.allFlags() {
			for _, name := range flag.Names() {
				if valued, seen := shapes[name]; seen && valued != takesValue(flag) {
					t.Errorf("%s of %s takes a value in only some commands", spell(name), c.fullName())
				}
				shapes[name] = takesValue(flag)
			}
		}
	}
}

func TestReferenceHasEveryCommandAndFlag(t *testing.T) {
	reference, err := os.ReadFile("../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range commands().all() {
		if c.group == "" {
			continue
		}
		wanted := []string{"`" + c.fullName()}
		for _, flag := range visible(c.flags) {
			wanted = append(wanted, spell(flag.Names()[len(flag.Names())-1]))
		}
		for _, text := range wanted {
			if !strings.Contains(string(reference), text) {
				t.Errorf("docs/commands.md lacks %s, of %s", text, c.fullName())
			}
		}
	}
}
