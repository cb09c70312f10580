// Package format holds every release to the stores that earlier ones wrote. It
// has no code of its own. Start at format_test.go.
//
// Each archive in ../testdata is a small store, with the files that each of its
// turns left. An archive is never rewritten. A new format adds its own:
//
//	go test ./fuzz/format -run TestWriteArchive -write
package format
