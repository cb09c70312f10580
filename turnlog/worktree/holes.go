package worktree

import (
	"bytes"
	"io"
)

// holeSize is the shortest run of zeros that is left as a hole.
const holeSize = 32 << 10

var zeros [holeSize]byte

// holeWriter fills a new file and leaves out runs of zeros, so that a sparse
// file does not come back dense.
type holeWriter struct {
	file         io.WriterAt
	offset, size int64
}

func (w *holeWriter) Write(data []byte) (int, error) {
	unwritten := 0
	for start := 0; start < len(data); {
		end := min(len(data), start+holeSize-int((w.offset+int64(start))%holeSize))
		// The last piece is always written, which sets the length.
		if w.offset+int64(end) < w.size && bytes.Equal(data[start:end], zeros[:end-start]) {
			if _, err := w.file.WriteAt(data[unwritten:start], w.offset+int64(unwritten)); err != nil {
				return unwritten, err
			}
			unwritten = end
		}
		start = end
	}
	n, err := w.file.WriteAt(data[unwritten:], w.offset+int64(unwritten))
	w.offset += int64(len(data))
	return unwritten + n, err
}
