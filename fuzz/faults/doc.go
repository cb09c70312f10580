// Package faults holds the tests that kill undo, cut its power, fill its disk
// and damage its store. They use real processes and real file systems, and judge
// by a walk of the workspace that shares no code with the engine. Start at
// site_test.go.
//
// They run on Linux, and those that mount a disk need root. The long runs are:
//
//	go test ./fuzz/faults -timeout 0 -v -run RandomKills -kills 2000
//	go test ./fuzz/faults -timeout 0 -v -run PowerLoss -cuts 200
//	go test ./fuzz/faults -timeout 0 -v -run FullDiskAtRandom -fills 480
//	go test ./fuzz/faults -timeout 0 -v -run Corruption -sweeps 2
//	go test ./cas -timeout 0 -v -run NoDamageGoesUnnoticed -everybyte
//
// Add -seed N for other random choices.
package faults
