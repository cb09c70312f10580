package render

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/undo-engine/undo/turnlog"
)

func TestPathsStayReadableAndDistinct(t *testing.T) {
	for path, want := range map[string]string{
		"src/甲 乙.txt":   "src/甲 乙.txt",
		"👩\u200d💻.md":   "👩\u200d💻.md",
		`a\nb`:          `a\nb`,
		"a\nb":          `"a\nb"`,
		`"a\nb"`:        `"\"a\\nb\""`,
		"trailing ":     `"trailing "`,
		"甲\xff":         `"甲\xff"`,
		"exe\u202e.txt": `"exe\u202e.txt"`,
	} {
		if got := Path(path); got != want {
			t.Errorf("Path(%q) = %s, want %s", path, got, want)
		}
	}
}

func TestSummaryCutsByColumns(t *testing.T) {
	for text, want := range map[string]string{
		"one\n  two":           "one two",
		"12345678":             "12345678",
		"123456789":            "1234567…",
		"修复登录错误":               "修复登…",
		"123456e\u0301e\u0301": "123456e\u0301e\u0301",
		"123456e\u030189":      "123456e\u0301…",
	} {
		if got := Summary(text, 8); got != want {
			t.Errorf("Summary(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestJSONListsAreNeverNull(t *testing.T) {
	got, err := JSON(turnlog.RecordResult{Coverage: &turnlog.Coverage{}, Note: &turnlog.Note{}})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`"not_covered":[]`, `"paths":[]`, `"turn":null`} {
		if !strings.Contains(string(got), want) {
			t.Errorf("%s lacks %s", got, want)
		}
	}
}

func FuzzTextCannotSteerATerminal(f *testing.F) {
	for _, seed := range []string{"\x1b[2J", "\u009b31m", "\x9b", "a\u202eb\u2066", "\x7f\r\n", "\U000e0041", "甲\xe7", "\x00", "ab1\ufe0f\u20e3e\u0301c"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		encoded, err := JSON(text)
		if err != nil {
			t.Fatal(err)
		}
		var decoded string
		if err := json.Unmarshal(encoded, &decoded); err != nil || utf8.ValidString(text) && decoded != text {
			t.Errorf("%s decodes to %q, %v", encoded, decoded, err)
		}
		if span := Plain.Text(text); (Line{span}).Width() != uniseg.StringWidth(span.text) {
			t.Errorf("%q is measured as %d columns", span, Line{span}.Width())
		}
		summary := Summary(text, 10)
		if uniseg.StringWidth(summary) > 10 {
			t.Errorf("%q is too wide", summary)
		}
		for _, out := range []string{Escape(text), Path(text), summary, strings.TrimSuffix(string(encoded), "\n")} {
			steers := func(r rune) bool {
				return r < ' ' || 0x7f <= r && r <= 0x9f || 0x202a <= r && r <= 0x202e || 0x2066 <= r && r <= 0x2069
			}
			if !utf8.ValidString(out) || strings.ContainsFunc(out, steers) {
				t.Errorf("%q came out as %q", text, out)
			}
		}
	})
}

func BenchmarkLog(b *testing.B) {
	var log turnlog.LogResult
	for n := 3000; n > 0; n-- {
		log.Turns = append(log.Turns, turnlog.Turn{
			Number: n, Ref: "turn~" + strconv.Itoa(3000-n), Kind: "turn", Began: time.Now().Add(-time.Hour),
			Agent: "claude", Session: "0b1c9a52-1111-4222-8333-5f0e6d7c8b9a", Label: "make the login form remember the address",
			Counts: turnlog.Counts{Added: 1, Modified: 9},
		})
	}
	b.Run("text", func(b *testing.B) {
		for b.Loop() {
			View{}.Log(log).Bytes(false)
		}
	})
	b.Run("json", func(b *testing.B) {
		for b.Loop() {
			if _, err := JSON(log); err != nil {
				b.Fatal(err)
			}
		}
	})
}
