// Package refs is the grammar by which people name turns and states: numbers,
// tags, keys, "turn" and "~N". Start at [Parse], then [Resolver].
package refs

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ErrSyntax marks text that is no ref, or no name for a tag.
var ErrSyntax = errors.New("not a valid ref")

// Head is the ref of the head.
const Head = "turn"

const (
	keyPrefix = "key:"
	maxTag    = 200
	// numberBits keeps the sum of two numbers within any int.
	numberBits = 30
)

// Ref is a parsed ref. At most one of Number, Tag and Key is set; with none it
// starts from the head.
type Ref struct {
	Number int
	Tag    string
	Key    string
	// Back is the N of "~N".
	Back int
	// Change is the 2 of "14.2".
	Change int
	// Onward is set by a final "..".
	Onward bool
}

// Parse reads a ref.
func Parse(text string) (Ref, error) {
	var ref Ref
	rest, onward := strings.CutSuffix(text, "..")
	ref.Onward = onward
	for {
		tilde := strings.LastIndexByte(rest, '~')
		if tilde < 0 {
			break
		}
		steps, ok := number(rest[tilde+1:])
		if tilde == len(rest)-1 {
			steps, ok = 1, true
		}
		if !ok || ref.Back+steps >= 1<<numberBits {
			break
		}
		ref.Back, rest = ref.Back+steps, rest[:tilde]
	}

	turnText, changeText, dotted := strings.Cut(rest, ".")
	turn, numbered := number(turnText)
	change, _ := number(changeText)
	switch key, keyed := strings.CutPrefix(rest, keyPrefix); {
	case rest == Head:
	case keyed && key != "":
		ref.Key = key
	case numbered && turn > 0 && !dotted:
		ref.Number = turn
	case numbered && turn > 0 && change > 0 && rest == text:
		ref.Number, ref.Change = turn, change
	case CheckTag(rest) == nil:
		ref.Tag = rest
	default:
		return Ref{}, fmt.Errorf("%q is %w", text, ErrSyntax)
	}
	return ref, nil
}

// number reads plain digits.
func number(text string) (int, bool) {
	n, err := strconv.ParseUint(text, 10, numberBits)
	return int(n), err == nil
}

// FromHead reports whether the ref starts from "turn".
func (r Ref) FromHead() bool { return r.Number == 0 && r.Tag == "" && r.Key == "" }

// String returns the ref's shortest spelling.
func (r Ref) String() string {
	text := Head
	switch {
	case r.Change > 0:
		return fmt.Sprintf("%d.%d", r.Number, r.Change)
	case r.Number > 0:
		text = strconv.Itoa(r.Number)
	case r.Tag != "":
		text = r.Tag
	case r.Key != "":
		text = keyPrefix + r.Key
	}
	// A key may itself end in dots, which "~0" keeps from reading as a range.
	if r.Back > 0 || strings.HasSuffix(r.Key, ".") {
		text += "~" + strconv.Itoa(r.Back)
	}
	if r.Onward {
		text += ".."
	}
	return text
}

// CheckTag refuses a name that could be read as another kind of ref, or as a flag.
func CheckTag(name string) error {
	var fault string
	switch {
	case name == "" || len(name) > maxTag:
		fault = fmt.Sprintf("it must have 1 to %d bytes", maxTag)
	case name == Head || strings.Trim(name, "0123456789.") == "":
		fault = "it would read as a turn"
	case !utf8.ValidString(name) || strings.ContainsFunc(name, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }):
		fault = "it has a space or a character that does not print"
	case strings.ContainsAny(name, "~:") || strings.Contains(name, "..") || name[0] == '-' || strings.HasSuffix(name, "."):
		fault = `it has "~", ":" or "..", starts with "-" or ends with "."`
	default:
		return nil
	}
	return fmt.Errorf("%q is %w name: %s", name, ErrSyntax, fault)
}
