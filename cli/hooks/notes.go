package hooks

import (
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/zeebo/blake3"

	"github.com/undo-engine/undo/cas/durable"
	"github.com/undo-engine/undo/turnlog"
	"github.com/undo-engine/undo/turnlog/workspace"
)

const (
	// noteLife is how long a note that nobody rewrites is kept.
	noteLife = 90 * 24 * time.Hour
	// callerLife covers the person's approval of an MCP call.
	callerLife = 10 * time.Minute
)

// notes are the small files, beside a store, by which one hook process tells a
// later one what it saw. No restore depends on them, and they are written just
// when the disk may be full, so a failure to write one is not reported.
type notes struct{ dir string }

func notesOf(ws workspace.Workspace) notes { return notes{filepath.Join(ws.StoreDir(), "agents")} }

func (n notes) file(kind, subject string) string {
	return filepath.Join(n.dir, kind+"-"+digest(kind, subject))
}

// readNote fills value from a note, and returns when that was last written.
func readNote(file string, value any) (time.Time, bool) {
	content, err := os.ReadFile(file)
	if err != nil || json.Unmarshal(content, value) != nil {
		return time.Time{}, false
	}
	info, err := os.Stat(file)
	if err != nil {
		return time.Time{}, false
	}
	return info.ModTime(), true
}

func (n notes) write(file string, value any) {
	// Not MkdirAll: a store's directory is what makes a folder a workspace.
	_ = os.Mkdir(n.dir, 0o700)
	if content, err := json.Marshal(value); err == nil {
		_ = durable.Replace(file, content)
	}
	entries, _ := os.ReadDir(n.dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > noteLife {
			_ = os.Remove(filepath.Join(n.dir, entry.Name()))
		}
	}
}

// Report is the latest word from an agent's hooks in a workspace.
type Report struct {
	Time time.Time `json:"-"`
	// Problem is why that event was not recorded, or empty if it was.
	Problem string `json:"problem,omitempty"`
	// Told is the message that the person was given.
	Told string `json:"told,omitempty"`
	// Timeouts counts the events in a row that gave up waiting.
	Timeouts int `json:"timeouts,omitempty"`
}

// LastReport returns the agent's latest report, if it has made one.
func LastReport(ws workspace.Workspace, agent string) (report Report, ok bool) {
	report.Time, ok = readNote(notesOf(ws).file("report", agent), &report)
	return report, ok
}

// ForgetReport drops the agent's latest report.
func ForgetReport(ws workspace.Workspace, agent string) {
	_ = os.Remove(notesOf(ws).file("report", agent))
}

func (n notes) setReport(agent string, report, last Report) {
	file := n.file("report", agent)
	// The time is the file's own, so that the usual event writes no data.
	report.Time = last.Time
	if last.Time.IsZero() || report != last || os.Chtimes(file, time.Time{}, time.Now()) != nil {
		n.write(file, report)
	}
}

// parentOf returns the top session above a subagent's.
func (n notes) parentOf(session string) (parent string, isChild bool) {
	_, isChild = readNote(n.file("parent", session), &parent)
	return parent, isChild
}

func (n notes) setParent(session, parent string) {
	if top, nested := n.parentOf(parent); nested {
		parent = top
	}
	n.write(n.file("parent", session), parent)
}

// missedBegin returns the session's latest prompt, if that was not recorded.
func (n notes) missedBegin(session string) (request turnlog.BeginRequest, missed bool) {
	_, missed = readNote(n.file("missed", session), &request)
	return request, missed
}

func (n notes) setMissedBegin(request turnlog.BeginRequest) {
	n.write(n.file("missed", request.Session), request)
}

func (n notes) clearMissedBegin(session string) { _ = os.Remove(n.file("missed", session)) }

func (n notes) setCaller(arguments json.RawMessage, session string) {
	n.write(n.file("caller", canonical(arguments)), session)
}

// TakeCaller returns the session whose hook has just announced an MCP call
// with these arguments, or "". Gemini CLI and OpenCode tell an MCP server no
// session, and Claude Code's is fixed when the server starts, before any /clear.
func TakeCaller(ws workspace.Workspace, arguments json.RawMessage) string {
	var session string
	file := notesOf(ws).file("caller", canonical(arguments))
	announced, ok := readNote(file, &session)
	if !ok || os.Remove(file) != nil || time.Since(announced) > callerLife {
		return ""
	}
	return session
}

// digest is a short name for a subject of some kind.
func digest(kind, subject string) string {
	sum := blake3.Sum256([]byte(kind + "\x00" + subject))
	return hex.EncodeToString(sum[:10])
}
