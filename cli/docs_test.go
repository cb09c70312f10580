//go:build unix

package cli_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// example is a "$ " line of a console block, and the output shown under it.
type example struct{ command, output string }

func examplesIn(t *testing.T, file string) (examples []example) {
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for _, block := range regexp.MustCompile("(?s)```console\n\\$ (.*?)\n```").FindAllStringSubmatch(string(text), -1) {
		for step := range strings.SplitSeq(block[1], "\n$ ") {
			command, output, _ := strings.Cut(step, "\n")
			examples = append(examples, example{command, output})
		}
	}
	if len(examples) == 0 {
		t.Fatalf("%s has no console block", file)
	}
	return examples
}

// runExamples types the commands into one shell, and returns what each printed.
// Each must succeed, or be a restore that is done in part.
func runExamples(t *testing.T, box *sandbox, examples []example) []string {
	const separator = "--- next ---"
	script := "set +e\n"
	for _, e := range examples {
		script += e.command + "\n" + `case $? in 0|3) echo "` + separator + `";; *) exit 1;; esac` + "\n"
	}
	return strings.Split(box.sh(t, script), separator)
}

func TestReadmeCommandsRun(t *testing.T) {
	t.Parallel()
	examples := examplesIn(t, "../README.md")
	if outputs := runExamples(t, testSandbox(t, "resident"), examples); len(outputs) != len(examples)+1 {
		t.Errorf("only %d of %d commands ran", len(outputs)-1, len(examples))
	}
}

func TestGuideShowsRealOutput(t *testing.T) {
	t.Parallel()
	box := testSandbox(t, "direct")
	varying := regexp.MustCompile(`\b(just now|\d+[sm] ago)\b`)
	plain := func(text string) string {
		text = strings.ReplaceAll(text, box.project, "/home/you")
		return strings.Join(strings.Fields(varying.ReplaceAllString(text, "now")), " ")
	}
	examples := examplesIn(t, "../docs/guide.md")
	outputs := runExamples(t, box, examples)
	for i, e := range examples {
		if plain(outputs[i]) != plain(e.output) {
			t.Errorf("$ %s\nprints:%s\nbut the guide shows:\n%s", e.command, outputs[i], e.output)
		}
	}
}

func TestManPageRenders(t *testing.T) {
	need(t, "groff")
	t.Parallel()
	box := testSandbox(t, "direct")
	if warnings := box.sh(t, "undo man | groff -man -ww -z"); warnings != "" {
		t.Errorf("groff warns:\n%s", warnings)
	}
	page := box.sh(t, "undo man | groff -man -Tutf8 -P-cbou")
	for _, want := range []string{"undo tool begin --session S", "--max-size SIZE", "undo checkout turn~1", "EXIT STATUS"} {
		if !strings.Contains(page, want) {
			t.Errorf("the man page lacks %q", want)
		}
	}
}
