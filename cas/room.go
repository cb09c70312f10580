package cas

import "github.com/undo-engine/undo/cas/space"

// Reserve is the room that a write must leave on the disk.
type Reserve space.Room

var (
	// Spare is for ordinary writes, which stop while there is still room to
	// restore and to collect garbage.
	Spare = Reserve{Bytes: 16 << 20, Inodes: 64}
	// LastResort is for the writes that get a person out of trouble.
	LastResort = Reserve{Bytes: 512 << 10, Inodes: 16}
)

// checkRoom refuses a write that might not fit. Badger writes through memory
// maps, where a full disk is not an error but a fatal signal.
func checkRoom(dir string, bytes int64, reserve Reserve) error {
	free, err := space.Free(dir)
	switch {
	case err != nil:
		return err
	case free.Bytes < bytes+reserve.Bytes:
		return &NoSpaceError{Need: bytes + reserve.Bytes, Free: free.Bytes}
	case free.Inodes < reserve.Inodes:
		return &NoSpaceError{Need: reserve.Inodes, Free: free.Inodes, Inodes: true}
	}
	return nil
}
