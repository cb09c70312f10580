package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"unicode/utf16"
	"unicode/utf8"
)

// JSON encodes a result as one line, in which no list is null and nothing
// could steer a terminal.
func JSON(result any) ([]byte, error) {
	value := reflect.New(reflect.TypeOf(result)).Elem()
	value.Set(reflect.ValueOf(result))
	fillLists(value)

	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value.Interface()); err != nil {
		return nil, fmt.Errorf("encode the result: %w", err)
	}
	return escapeInvisible(encoded.Bytes()), nil
}

// escapeInvisible finishes the encoder's job, which stops at the controls below the space.
func escapeInvisible(text []byte) []byte {
	var out []byte
	copied := 0
	for i := leadingASCII(text); i < len(text); i += leadingASCII(text[i:]) {
		r, size := utf8.DecodeRune(text[i:])
		if r >= ' ' && invisible(r) {
			out = append(out, text[copied:i]...)
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
			copied = i + size
		}
		i += size
	}
	if copied == 0 {
		return text
	}
	return append(out, text[copied:]...)
}

// fillLists replaces every nil slice in v with an empty one.
func fillLists(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		fillLists(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.CanSet() {
				fillLists(field)
			}
		}
	case reflect.Slice:
		if v.IsNil() {
			v.Set(reflect.MakeSlice(v.Type(), 0, 0))
		}
		if v.Type().Elem().Kind() == reflect.Struct {
			for i := range v.Len() {
				fillLists(v.Index(i))
			}
		}
	}
}
