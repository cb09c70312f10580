// Package fuzz holds the tests that search for faults rather than list them. It
// has no code of its own.
//
// Start at model_test.go, which plays random histories on a real disk and
// compares the engine with a model written from the manual alone. Beside it are
// a fuzz target for each kind of input, and the check of what imports what.
// Crashes are in package faults, other writers and odd trees in hostile, and the
// stores of earlier releases in format.
package fuzz
