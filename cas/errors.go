package cas

import (
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"
)

var (
	// ErrDamaged marks data that is missing or fails its check. A blob is only
	// ever asked for by something that refers to it, so none is merely absent.
	ErrDamaged = errors.New("the store is damaged")
	// ErrNewerFormat marks a store that a later release wrote.
	ErrNewerFormat = errors.New("the store was written by a newer version of undo")

	errClosed = errors.New("the store was closed meanwhile, to be checked or repaired")
)

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrDamaged, fmt.Errorf(format, args...))
}

// catchDamage, deferred, turns a panic into an error. Badger indexes into a
// block before it checks the block's checksum.
func catchDamage(what string, err *error) {
	if recover() != nil {
		*err = damaged("%s cannot be read", what)
	}
}

// NoSpaceError is a write that was refused because the disk is nearly full.
type NoSpaceError struct {
	Need, Free int64
	// Inodes is set if those count inodes rather than bytes.
	Inodes bool
}

func (e *NoSpaceError) Error() string {
	if e.Inodes {
		return fmt.Sprintf("the store's disk is out of inodes: %d are needed and %d are free", e.Need, e.Free)
	}
	return fmt.Sprintf("the store's disk is full: %s is needed and %s is free",
		humanize.Bytes(uint64(e.Need)), humanize.Bytes(uint64(e.Free)))
}
