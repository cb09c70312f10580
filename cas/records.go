package cas

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
)

// Batch is a set of changes to records, by key. A nil value deletes its record.
// One record may hold nearly a megabyte.
type Batch map[string][]byte

func recordKey(key string) []byte { return append([]byte{recordPrefix}, key...) }

func recordSum(key, value []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, value)
}

func (b Batch) pairs() []pair {
	pairs := make([]pair, 0, len(b))
	for key, value := range b {
		p := pair{key: recordKey(key)}
		if value != nil {
			p.value = binary.LittleEndian.AppendUint32(bytes.Clone(value), recordSum(p.key, value))
		}
		pairs = append(pairs, p)
	}
	return pairs
}

// checkRecord returns a copy of a record's value without its checksum.
func checkRecord(key, summed []byte) ([]byte, error) {
	end := len(summed) - crc32.Size
	if end < 0 || binary.LittleEndian.Uint32(summed[end:]) != recordSum(key, summed[:end]) {
		return nil, damaged("record %q fails its check", key[1:])
	}
	return bytes.Clone(summed[:end]), nil
}

// Record returns a record's value, or nil if there is no such record.
func (s *Store) Record(key string) (value []byte, err error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.active == nil {
		return nil, s.whenAbsent
	}
	full := recordKey(key)
	_, err = s.active.view(full, func(summed []byte) error {
		value, err = checkRecord(full, summed)
		return err
	})
	return value, err
}

// Record is a key with its value.
type Record struct {
	Key   string
	Value []byte
}

// Records returns the records whose keys have the prefix, in key order.
func (s *Store) Records(prefix string) (records []Record, err error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.active == nil {
		return nil, s.whenAbsent
	}
	err = s.active.each(recordKey(prefix), func(p pair, _ uint64) error {
		value, err := checkRecord(p.key, p.value)
		records = append(records, Record{string(p.key[1:]), value})
		return err
	})
	return records, err
}
