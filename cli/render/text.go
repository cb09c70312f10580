package render

import (
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/rivo/uniseg"
	"mvdan.cc/sh/v3/syntax"
)

// Escape spells out control characters, bidi controls and invalid bytes the
// way a Go string does. All scripts stay readable.
func Escape(text string) string {
	if leadingASCII(text) == len(text) || utf8.ValidString(text) && !strings.ContainsFunc(text, invisible) {
		return text
	}
	var b strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		char := text[:size]
		if invisible(r) || r == utf8.RuneError && size == 1 {
			char = strings.Trim(strconv.Quote(char), `"`)
		}
		b.WriteString(char)
		text = text[size:]
	}
	return b.String()
}

// leadingASCII counts the printable ASCII that text starts with. That is nearly
// all of a long log, and needs none of Unicode's tables.
func leadingASCII[Text string | []byte](text Text) int {
	n := 0
	for n < len(text) && ' ' <= text[n] && text[n] <= '~' {
		n++
	}
	return n
}

// fit returns how many bytes of text fit in limit columns, and how many columns they fill.
func fit(text string, limit int) (size, width int) {
	for size < len(text) {
		ascii := leadingASCII(text[size:])
		if size+ascii < len(text) {
			ascii = max(ascii-1, 0) // the last may carry an accent
		}
		ascii = min(ascii, limit-width)
		size, width = size+ascii, width+ascii

		char, _, charWidth, _ := uniseg.FirstGraphemeClusterInString(text[size:], -1)
		if charWidth > limit-width {
			break
		}
		size, width = size+len(char), width+charWidth
	}
	return size, width
}

// invisible spares the two joiners, which emoji and Persian words need.
func invisible(r rune) bool { return !unicode.IsGraphic(r) && r != '\u200c' && r != '\u200d' }

// Path returns a path as it is listed. It is quoted if it would otherwise look
// like another.
func Path(path string) string {
	if Escape(path) != path || strings.TrimSpace(path) != path || strings.HasPrefix(path, `"`) {
		return strconv.Quote(path)
	}
	return path
}

// Shell joins words into a command line that can be pasted into a shell.
func Shell(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		var err error
		if quoted[i], err = syntax.Quote(word, syntax.LangBash); err != nil {
			quoted[i] = strconv.Quote(word) // it holds a NUL, which no shell can pass
		}
	}
	return strings.Join(quoted, " ")
}

// Summary fits text of any length on one line of at most width columns.
func Summary(text string, width int) string {
	longest := width * 32 // more bytes than any real line holds
	var words strings.Builder
	words.Grow(min(len(text), longest) + 1)
	for word := range strings.FieldsSeq(text) {
		words.WriteByte(' ')
		words.WriteString(word)
		if words.Len() > longest {
			break
		}
	}
	line := Escape(strings.TrimPrefix(words.String(), " "))
	if size, _ := fit(line, width); size == len(line) {
		return line
	}
	size, _ := fit(line, max(width-1, 0))
	return line[:size] + "…"
}

// Count returns "1 file" or "1,200 files".
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

func number[N int | int64](n N) string { return humanize.Comma(int64(n)) }

func size(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }

// Age says briefly how long ago something was.
func Age(then time.Time) string {
	return humanize.CustomRelTime(then, time.Now(), "ago", "ahead", []humanize.RelTimeMagnitude{
		{D: time.Second, Format: "just now", DivBy: time.Second},
		{D: time.Minute, Format: "%ds %s", DivBy: time.Second},
		{D: time.Hour, Format: "%dm %s", DivBy: time.Minute},
		{D: 2 * humanize.Day, Format: "%dh %s", DivBy: time.Hour},
		{D: humanize.LongTime, Format: "%dd %s", DivBy: humanize.Day},
	})
}

// turnList returns "turn 4" or "turns 4, 6 and 7", and a span for many.
func turnList(numbers []int) string {
	names := make([]string, len(numbers))
	for i, n := range numbers {
		names[i] = strconv.Itoa(n)
	}
	switch last := len(names) - 1; {
	case last < 0:
		return "no turn"
	case last == 0:
		return "turn " + names[0]
	case last < 5:
		return "turns " + strings.Join(names[:last], ", ") + " and " + names[last]
	default:
		return Count(len(names), "turn") + " from " + names[0] + " to " + names[last]
	}
}
