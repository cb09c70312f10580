package cas

import (
	"sync"

	"github.com/klauspost/compress/zstd"
)

// maxFrame bounds what one zstd frame may claim to hold: a full pack.
const maxFrame = 1 << 20

// Frames carry no checksum of their own, since every blob is hashed when read.
var (
	encoders = sync.Pool{New: newEncoder}
	decoders = sync.Pool{New: newDecoder}
)

func newEncoder() any {
	// Packing small files together gains more than a slower level would.
	// With the window set first, that level keeps blocks of 128 KiB: a whole
	// pack, which it then compresses without copying it.
	return must(zstd.NewWriter(nil, zstd.WithWindowSize(maxFrame), zstd.WithEncoderLevel(zstd.SpeedFastest),
		zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false), zstd.WithLowerEncoderMem(true)))
}

func newDecoder() any {
	return must(zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxFrame)))
}

// must is for constructors that fail only on options that are wrong.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// compress appends content's frame to dst.
func compress(dst, content []byte) []byte {
	encoder := encoders.Get().(*zstd.Encoder)
	defer encoders.Put(encoder)
	return encoder.EncodeAll(content, dst)
}

// decompress appends a frame's content to dst.
func decompress(dst, frame []byte) ([]byte, error) {
	decoder := decoders.Get().(*zstd.Decoder)
	defer decoders.Put(decoder)
	return decoder.DecodeAll(frame, dst)
}
