package install

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// jsonFile edits JSON in place. Everything that an edit does not touch keeps
// its bytes, and removing what was just added gives back the text as it was.
type jsonFile struct {
	root    hujson.Value
	newline string
	// indent is one level of indentation.
	indent string
	// blanks holds the insides of the objects and arrays that were empty until
	// something was added, by path. They are the person's, so they stay.
	blanks map[string]string
}

// node is an object or an array in a file.
type node struct {
	file  *jsonFile
	value *hujson.Value
	path  []string
	// made is set if this edit added it.
	made bool
}

func parseJSON(text string, blanks map[string]string) (*jsonFile, error) {
	root, err := hujson.Parse([]byte(text + "\n")) // hujson wants a final comment ended
	if err != nil {
		return nil, fmt.Errorf("it is not valid JSON (%s)", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	root.AfterExtra = root.AfterExtra[:len(root.AfterExtra)-1]
	object, ok := root.Value.(*hujson.Object)
	if !ok {
		return nil, errors.New("it does not hold a JSON object")
	}
	file := &jsonFile{root: root, newline: newlineOf(text), indent: "  ", blanks: blanks}
	if len(object.Members) > 0 {
		_, indent := splitLastLine(object.Members[0].Name.BeforeExtra)
		file.indent = cmp.Or(strings.TrimLeft(indent, "\r\n"), file.indent)
	}
	return file, nil
}

func (f *jsonFile) top() node      { return node{file: f, value: &f.root} }
func (f *jsonFile) String() string { return string(f.root.Pack()) }

func (n node) name() string { return strings.Join(n.path, ".") }

// item is a member of an object or an element of an array.
type item struct {
	key   string
	value *hujson.Value
	// before is the space and comments in front of it.
	before *hujson.Extra
}

// items lists what the node holds, and the space before its closing bracket.
func (n node) items() (items []item, closing *hujson.Extra) {
	switch v := n.value.Value.(type) {
	case *hujson.Object:
		for i := range v.Members {
			member := &v.Members[i]
			items = append(items, item{member.Name.Value.(hujson.Literal).String(), &member.Value, &member.Name.BeforeExtra})
		}
		closing = &v.AfterExtra
	case *hujson.Array:
		for i := range v.Elements {
			items = append(items, item{value: &v.Elements[i], before: &v.Elements[i].BeforeExtra})
		}
		closing = &v.AfterExtra
	}
	return items, closing
}

// elements returns the nodes in an array.
func (n node) elements() []node {
	var elements []node
	if array, ok := n.value.Value.(*hujson.Array); ok {
		for i := range array.Elements {
			elements = append(elements, n.child("[]", &array.Elements[i]))
		}
	}
	return elements
}

func (n node) child(key string, value *hujson.Value) node {
	return node{file: n.file, value: value, path: append(slices.Clip(n.path), key)}
}

// find follows keys. Of a repeated key it takes the last, as the agents do.
func (n node) find(keys ...string) (node, bool) {
	if len(keys) == 0 {
		return n, true
	}
	items, _ := n.items()
	for _, item := range slices.Backward(items) {
		if item.key == keys[0] {
			return n.child(item.key, item.value).find(keys[1:]...)
		}
	}
	return node{}, false
}

// text returns a literal's value, or "" for an object, an array or nothing.
func (n node) text(keys ...string) string {
	if found, ok := n.find(keys...); ok {
		if literal, ok := found.value.Value.(hujson.Literal); ok {
			return literal.String()
		}
	}
	return ""
}

// object follows keys, adding the objects that are missing.
func (n node) object(keys ...string) (node, error) {
	var err error
	for _, key := range keys {
		if n, err = n.container(key, &hujson.Object{}, "an object"); err != nil {
			break
		}
	}
	return n, err
}

// array returns the array under key, adding it if it is missing.
func (n node) array(key string) (node, error) { return n.container(key, &hujson.Array{}, "a list") }

func (n node) container(key string, empty hujson.ValueTrimmed, kind string) (node, error) {
	found, ok := n.find(key)
	if !ok {
		found = n.insert(key, empty)
		found.made = true
	}
	if found.value.Value.Kind() != empty.Kind() {
		return node{}, fmt.Errorf("%q is not %s", found.name(), kind)
	}
	return found, nil
}

// add appends a value, laid out like the rest of the file. An array ignores key.
func (n node) add(key string, value any) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(strings.Repeat(n.file.indent, len(n.path)+1), n.file.indent)
	err := encoder.Encode(value)
	parsed, parseErr := hujson.Parse(bytes.ReplaceAll(text.Bytes(), []byte("\n"), []byte(n.file.newline)))
	if err := errors.Join(err, parseErr); err != nil {
		panic(err) // every value is one of this package's own
	}
	n.insert(key, parsed.Value)
}

func (n node) insert(key string, value hujson.ValueTrimmed) node {
	items, closing := n.items()
	lineAt := func(depth int) string { return n.file.newline + strings.Repeat(n.file.indent, depth) }

	// A comment after the last item stays beside that item.
	comments, closingLine := splitLastLine(*closing)
	if len(items) == 0 {
		if !n.made {
			n.file.blanks[n.name()] = string(*closing)
		}
		closingLine = cmp.Or(closingLine, lineAt(len(n.path)))
	}
	before := hujson.Extra(comments + lineAt(len(n.path)+1))
	*closing = hujson.Extra(closingLine)

	added := hujson.Value{Value: value}
	if len(items) > 0 && items[len(items)-1].value.AfterExtra != nil {
		added.AfterExtra = hujson.Extra{} // how hujson marks a trailing comma
	}
	if object, ok := n.value.Value.(*hujson.Object); ok {
		added.BeforeExtra = hujson.Extra(" ")
		name := hujson.Value{BeforeExtra: before, Value: hujson.String(key)}
		object.Members = append(object.Members, hujson.ObjectMember{Name: name, Value: added})
		return n.child(key, &object.Members[len(items)].Value)
	}
	array := n.value.Value.(*hujson.Array)
	added.BeforeExtra = before
	array.Elements = append(array.Elements, added)
	return n.child("[]", &array.Elements[len(items)])
}

// remove takes a child out, and keeps the comments around it.
func (n node) remove(child node) {
	items, closing := n.items()
	i := slices.IndexFunc(items, func(item item) bool { return item.value == child.value })
	next := closing
	if i+1 < len(items) {
		next = items[i+1].before
	}
	comments, _ := splitLastLine(*items[i].before)
	if strings.Contains(comments, "//") && !bytes.HasPrefix(bytes.TrimLeft(*next, " \t\r"), []byte("\n")) {
		comments += n.file.newline // or it would swallow what follows
	}
	*next = append(hujson.Extra(comments), *next...)
	if i > 0 && i == len(items)-1 {
		// The new last item has a trailing comma just if the old one had.
		if last := items[i-1].value; child.value.AfterExtra != nil {
			last.AfterExtra = append(hujson.Extra{}, last.AfterExtra...)
		} else {
			*next, last.AfterExtra = slices.Concat(last.AfterExtra, *next), nil
		}
	}
	switch v := n.value.Value.(type) {
	case *hujson.Object:
		v.Members = slices.Delete(v.Members, i, i+1)
	case *hujson.Array:
		v.Elements = slices.Delete(v.Elements, i, i+1)
	}
}

// vacated reports whether a node that something was removed from is left with
// nothing of the person's. One that they had left empty gets its old inside.
func (n node) vacated() bool {
	items, closing := n.items()
	if len(items) > 0 {
		return false
	}
	blank, theirs := n.file.blanks[n.name()]
	if theirs && strings.TrimSpace(string(*closing)) == strings.TrimSpace(blank) {
		*closing = hujson.Extra(blank)
	}
	return !theirs && len(bytes.TrimSpace(*closing)) == 0
}

// prune removes the vacated nodes along keys, from the deepest up.
func (n node) prune(keys ...string) {
	if len(keys) == 0 {
		return
	}
	if child, ok := n.find(keys[0]); ok {
		child.prune(keys[1:]...)
		if child.vacated() {
			n.remove(child)
		}
	}
}

// splitLastLine splits off a final line break and the indentation after it.
func splitLastLine(extra hujson.Extra) (rest, lastLine string) {
	text := string(extra)
	rest, found := strings.CutSuffix(strings.TrimRight(text, " \t"), "\n")
	if !found {
		return text, ""
	}
	rest = strings.TrimSuffix(rest, "\r")
	return rest, text[len(rest):]
}

func newlineOf(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}
