// Package cas is the content-addressed store: zstd blobs keyed by their blake3
// hash, and a few small records that change atomically. It is the only code
// that sees Badger. Start at [Open], then [Store.Get] and [Store.NewWriter].
//
// A store is a stack of layers, each a Badger database. The active layer takes
// the records and small writes. A large write becomes a sealed layer, which is
// built in one sorted pass and never written again. Badger's own compaction can
// drop keys silently, so it never runs: upkeep and [Store.Collect] copy layers
// into fresh ones, verify those, and switch by renaming the manifest.
//
// The caller makes sure that one process has the store open, and that one
// goroutine at a time changes it. Reads may run alongside.
package cas
