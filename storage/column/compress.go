package column

import (
	"bytes"
	"io"
	"sync"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"troupe/sql/catalog"
)

// The zstd coders are safe for concurrent use and costly to make. They fail only for bad options.
var (
	zstdEncoders sync.Map
	zstdDecoder  = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil)
		return decoder
	})
)

// compress returns a chunk compressed, or as it is if that would save nothing.
func compress(chunk []byte, how catalog.Compression) []byte {
	var packed []byte
	switch how.Method {
	case "zstd":
		level := zstd.EncoderLevelFromZstd(how.Level)
		encoder, known := zstdEncoders.Load(level)
		if !known {
			encoder, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithEncoderCRC(false))
			zstdEncoders.Store(level, encoder)
		}
		packed = encoder.(*zstd.Encoder).EncodeAll(chunk, []byte{zstded, byte(how.Level)})
	case "zlib":
		buffer := bytes.NewBuffer([]byte{zlibbed, byte(how.Level)})
		// The level is valid, and a buffer takes every write.
		w, _ := zlib.NewWriterLevel(buffer, min(max(how.Level, zlib.BestSpeed), zlib.BestCompression))
		_, _ = w.Write(chunk)
		_ = w.Close()
		packed = buffer.Bytes()
	}
	if packed == nil || len(packed) >= len(chunk) {
		return chunk
	}
	return packed
}

func decompress(data []byte) (chunk []byte, how catalog.Compression, err error) {
	switch {
	case len(data) < 2:
	case data[0] == zstded:
		chunk, err = zstdDecoder().DecodeAll(data[2:], nil)
		return chunk, catalog.Compression{Method: "zstd", Level: int(data[1])}, err
	case data[0] == zlibbed:
		r, err := zlib.NewReader(bytes.NewReader(data[2:]))
		if err == nil {
			chunk, err = io.ReadAll(r)
		}
		return chunk, catalog.Compression{Method: "zlib", Level: int(data[1])}, err
	}
	return data, how, nil
}
