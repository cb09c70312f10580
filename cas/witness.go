package cas

import (
	"encoding/binary"
	"os"
	"path/filepath"
)

// witnessFile, in a layer's directory, holds the version of a commit that was
// acknowledged, and its complement as a check. Without it, a write-ahead log that
// is damaged or deleted would pass for one that a crash cut short.
//
// It is never synced, so it costs next to nothing. One that is behind, torn or
// missing only vouches for less.
const witnessFile = "WITNESS"

func writeWitness(dir string, version uint64) {
	// Truncating the file would make ext4 write it out at once.
	if file, err := os.OpenFile(filepath.Join(dir, witnessFile), os.O_WRONLY|os.O_CREATE, 0o600); err == nil {
		_, _ = file.Write(binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, version), ^version))
		_ = file.Close()
	}
}

// readWitness returns a version that the layer must have reached.
func readWitness(dir string) uint64 {
	content, _ := os.ReadFile(filepath.Join(dir, witnessFile))
	if len(content) != 16 || binary.LittleEndian.Uint64(content) != ^binary.LittleEndian.Uint64(content[8:]) {
		return 0
	}
	return binary.LittleEndian.Uint64(content)
}
