package cas

import (
	"encoding/hex"

	"github.com/zeebo/blake3"
)

// ID is the blake3 hash of a blob's whole content. The zero ID names nothing.
type ID [32]byte

// Sum returns the ID of content.
func Sum(content []byte) ID { return blake3.Sum256(content) }

// IsZero reports whether id names nothing.
func (id ID) IsZero() bool { return id == ID{} }

func (id ID) String() string { return hex.EncodeToString(id[:]) }
