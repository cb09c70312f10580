// Package turnlog is undo's engine: it records a workspace turn by turn, and
// takes turns back. Start at [Open] and [Service].
//
// [Open] runs the engine in this process and holds the store until
// [Engine.Close]. A program that runs beside agents should rather call
// resident.Connect, which shares the store with them and has the same methods.
//
// Inside, every operation that writes is a txn: it looks at the workspace
// (observe.go), gives each difference an owner (ownership.go) and commits once.
// The three ways back differ only in what they plan, and share restore.go.
package turnlog
