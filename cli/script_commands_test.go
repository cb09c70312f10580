//go:build unix

package cli_test

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/creack/pty"
	"github.com/dustin/go-humanize"
	"github.com/rogpeppe/go-internal/testscript"
)

// scriptCommands are what transcripts can say besides testscript's own words.
// TEXT is read as the inside of a Go string.
func scriptCommands() map[string]func(*testscript.TestScript, bool, []string) {
	commands := map[string]func(*testscript.TestScript, bool, []string){}
	for name, run := range map[string]func(*testscript.TestScript, []string){
		"exits":    scriptExits,    // CODE PROGRAM ARG...
		"terminal": scriptTerminal, // CODE TEXT PROGRAM ARG...: on a terminal, typing TEXT
		"json":     scriptJSON,     // PATH VALUE: of the one object on stdout
		"write":    scriptWrite,    // FILE TEXT
		"holds":    scriptHolds,    // FILE TEXT
		"random":   scriptRandom,   // FILE SIZE SEED
		"fill":     scriptFill,     // DIR COUNT: so many small files
		"describe": scriptDescribe, // [-stat] DIR NAME: into $WORK/NAME
		"same":     scriptSame,     // [-stat] DIR NAME: as described before
		"weigh":    scriptWeigh,    // VARIABLE: the disk space of $UNDO_HOME
		"under":    scriptUnder,    // SIZE [BYTES]: $UNDO_HOME takes less than their sum
	} {
		commands[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if negated {
				ts.Fatalf("%s cannot be negated", name)
			}
			run(ts, args)
		}
	}
	return commands
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func unquote(text string) string {
	return must(strconv.Unquote(`"` + strings.ReplaceAll(text, `"`, `\"`) + `"`))
}

func checkExit(ts *testscript.TestScript, want string, err error) {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != want {
		ts.Fatalf("exit code %d, want %s", code, want)
	}
}

func scriptExits(ts *testscript.TestScript, args []string) {
	checkExit(ts, args[0], ts.Exec(args[1], args[2:]...))
}

func scriptTerminal(ts *testscript.TestScript, args []string) {
	cmd := exec.Command(args[2], args[3:]...)
	cmd.Dir = ts.MkAbs(".")
	for _, name := range []string{"PATH", "HOME", "TERM", "UNDO_HOME", "UNDO_RESIDENT", "NO_COLOR", "PAGER", "GORACE", "GOCOVERDIR"} {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	tty := must(pty.StartWithSize(cmd, &pty.Winsize{Cols: 80, Rows: 24}))
	defer tty.Close()
	must(tty.WriteString(unquote(args[1])))
	screen, _ := io.ReadAll(tty) // the end of a terminal's output is an error
	fmt.Fprint(ts.Stdout(), strings.ReplaceAll(string(screen), "\r\n", "\n"))
	checkExit(ts, args[0], cmd.Wait())
}

// scriptJSON follows a path such as turns.0.number. A * maps over a list.
func scriptJSON(ts *testscript.TestScript, args []string) {
	var object map[string]any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &object))
	if got := pick(object, strings.Split(args[0], ".")); got != args[1] {
		ts.Fatalf("%s is %s, want %s", args[0], got, args[1])
	}
}

func pick(value any, path []string) string {
	list, isList := value.([]any)
	switch {
	case len(path) == 0:
		if text, ok := value.(string); ok {
			return text
		}
		return string(must(json.Marshal(value)))
	case isList && path[0] == "*":
		picked := make([]string, len(list))
		for i, item := range list {
			picked[i] = pick(item, path[1:])
		}
		return strings.Join(picked, " ")
	case isList:
		if i := must(strconv.Atoi(path[0])); i < len(list) {
			return pick(list[i], path[1:])
		}
	default:
		object, _ := value.(map[string]any)
		if field, ok := object[path[0]]; ok {
			return pick(field, path[1:])
		}
	}
	return "-"
}

func writeFile(ts *testscript.TestScript, name string, content io.Reader) {
	path := ts.MkAbs(name)
	ts.Check(os.MkdirAll(filepath.Dir(path), 0o755))
	file := must(os.Create(path))
	must(io.Copy(file, content))
	ts.Check(file.Close())
	if ts.Getenv(userVariable) != "" {
		ts.Check(handOver(ts.Getenv("WORK")))
	}
}

func scriptWrite(ts *testscript.TestScript, args []string) {
	writeFile(ts, unquote(args[0]), strings.NewReader(unquote(args[1])))
}

func scriptHolds(ts *testscript.TestScript, args []string) {
	if got, want := ts.ReadFile(unquote(args[0])), unquote(args[1]); got != want {
		ts.Fatalf("%s holds %q, want %q", args[0], got, want)
	}
}

func scriptRandom(ts *testscript.TestScript, args []string) {
	writeFile(ts, args[0], io.LimitReader(rand.NewChaCha8(sha256.Sum256([]byte(args[2]))), parseSize(args[1])))
}

func scriptFill(ts *testscript.TestScript, args []string) {
	for i := range must(strconv.Atoi(args[1])) {
		writeFile(ts, fmt.Sprintf("%s/%03d", args[0], i), strings.NewReader(fmt.Sprintln(i)))
	}
}

// describeTree shares no code with the engine's scanner.
func describeTree(ts *testscript.TestScript, args []string) (description, file string) {
	withStat := args[0] == "-stat"
	if withStat {
		args = args[1:]
	}
	var lines strings.Builder
	root := ts.MkAbs(args[0])
	ts.Check(filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == root && info.IsDir() {
			return err
		}
		fmt.Fprintf(&lines, "%q %v", strings.TrimPrefix(path, root), info.Mode())
		switch info.Mode().Type() {
		case fs.ModeSymlink:
			fmt.Fprintf(&lines, " -> %s", must(os.Readlink(path)))
		case 0:
			file, hash := must(os.Open(path)), sha256.New()
			defer file.Close()
			must(io.Copy(hash, file))
			fmt.Fprintf(&lines, " %x", hash.Sum(nil)[:8])
		}
		if withStat && !info.IsDir() {
			fmt.Fprintf(&lines, " inode %d mtime %d", info.Sys().(*syscall.Stat_t).Ino, info.ModTime().UnixNano())
		}
		return lines.WriteByte('\n')
	}))
	return lines.String(), filepath.Join(ts.Getenv("WORK"), args[1])
}

func scriptDescribe(ts *testscript.TestScript, args []string) {
	description, file := describeTree(ts, args)
	ts.Check(os.WriteFile(file, []byte(description), 0o644))
}

func scriptSame(ts *testscript.TestScript, args []string) {
	if got, file := describeTree(ts, args); got != ts.ReadFile(file) {
		ts.Fatalf("the tree is now:\n%s\nbut was:\n%s", got, ts.ReadFile(file))
	}
}

func parseSize(text string) int64 { return int64(must(humanize.ParseBytes(text))) }

func homeSize(ts *testscript.TestScript) (bytes int64) {
	ts.Check(filepath.Walk(ts.Getenv("UNDO_HOME"), func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			bytes += info.Sys().(*syscall.Stat_t).Blocks * 512
		}
		return err
	}))
	return bytes
}

func scriptWeigh(ts *testscript.TestScript, args []string) {
	ts.Setenv(args[0], strconv.FormatInt(homeSize(ts), 10))
}

func scriptUnder(ts *testscript.TestScript, args []string) {
	var limit int64
	for _, size := range args {
		limit += parseSize(size)
	}
	if size := homeSize(ts); size >= limit {
		ts.Fatalf("$UNDO_HOME takes %d bytes, want under %d", size, limit)
	}
}

const nobody = 65534

// handOver gives a script's files to nobody, and lets nobody reach them and
// the binary, whose temporary directories are private.
func handOver(work string) error {
	binary := must(exec.LookPath("undo"))
	for _, private := range []string{filepath.Dir(work), filepath.Dir(filepath.Dir(binary))} {
		if err := os.Chmod(private, 0o755); err != nil {
			return err
		}
	}
	return filepath.Walk(work, func(path string, info fs.FileInfo, err error) error {
		if err != nil || info.Sys().(*syscall.Stat_t).Uid == nobody {
			return nil // the resident's files come and go
		}
		return os.Lchown(path, nobody, nobody)
	})
}
