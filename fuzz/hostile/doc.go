// Package hostile tests undo against what it cannot control: other writers,
// odd trees and disks, forged stores, and secrets that must leave no trace. It
// has no code of its own. Start at box_test.go, the stage for every test.
//
// The tests run on Linux, with and without the resident process. Those that
// mount disks or make devices need root. The full sizes take one flag:
//
//	go test ./fuzz/hostile -timeout 30m -long [-seed N]
package hostile
