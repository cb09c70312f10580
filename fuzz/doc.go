// Package fuzz holds the tests that search for faults rather than list them:
// fuzz targets, crash tests and a model-based test. It has no code of its own.
//
// Start at model_test.go, which plays random histories on a real disk and
// compares the engine with a model written from the manual alone.
package fuzz
