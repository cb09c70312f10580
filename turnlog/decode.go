package turnlog

import (
	"fmt"
	"strings"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/cas/wire"
)

// readRecord returns the zero value for a record that does not exist.
func readRecord[T any](store *cas.Store, key string, decode func(*wire.Reader) T) (value T, err error) {
	data, err := store.Record(key)
	if err != nil || data == nil {
		return value, err
	}
	return decodeRecord(cas.Record{Key: key, Value: data}, decode)
}

func decodeRecord[T any](record cas.Record, decode func(*wire.Reader) T) (T, error) {
	r := wire.NewReader(record.Value)
	value := decode(r)
	return value, asDamage(r.Close(), "record", record.Key)
}

// readRecords returns the records with a prefix, by the rest of their keys.
func readRecords[T any](store *cas.Store, prefix string, decode func(*wire.Reader) T) (map[string]T, error) {
	records, err := store.Records(prefix)
	values := make(map[string]T, len(records))
	for _, record := range records {
		if err == nil {
			values[strings.TrimPrefix(record.Key, prefix)], err = decodeRecord(record, decode)
		}
	}
	return values, err
}

func decodeBlob[T any](store *cas.Store, id cas.ID, decode func([]byte) (T, error)) (value T, err error) {
	data, err := store.Get(id)
	if err != nil {
		return value, err
	}
	if value, err = decode(data); err != nil {
		err = asDamage(err, "object", id.String())
	}
	return value, err
}

func asDamage(err error, kind, name string) error {
	if err != nil {
		return fmt.Errorf("%w: %s %q holds %w", cas.ErrDamaged, kind, name, err)
	}
	return nil
}
