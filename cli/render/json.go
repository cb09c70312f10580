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
	// The encoder has escaped only the controls below the space.
	out := make([]byte, 0, encoded.Len())
	for _, r := range encoded.String() {
		if r < ' ' || !invisible(r) {
			out = utf8.AppendRune(out, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return out, nil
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
