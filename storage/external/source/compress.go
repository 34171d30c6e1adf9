package source

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// Compression is how a whole file is compressed, under the ending of such files' names.
type Compression string

// Bzip2 is only read.
const (
	Uncompressed Compression = ""
	Gzip         Compression = ".gz"
	Zstd         Compression = ".zst"
	Bzip2        Compression = ".bz2"
)

// SignatureBytes is how much of a file CompressionOf needs.
const SignatureBytes = 4

// maxWindowBytes bounds the memory that a zstd file may ask for, as the zstd command does.
const maxWindowBytes = 128 << 20

// CompressionOf tells that of a file from its first bytes, or else from its name.
func CompressionOf(name string, start []byte) Compression {
	switch ending := Compression(strings.ToLower(path.Ext(name))); {
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		return Gzip
	case bytes.HasPrefix(start, []byte("\x28\xb5\x2f\xfd")):
		return Zstd
	case ending == Gzip || ending == Zstd || ending == Bzip2:
		return ending
	}
	return Uncompressed
}

// Decompress returns the contents of a file, which end in an error if it is damaged or cut short. Close does not close the file.
func Decompress(name string, file io.Reader, byName bool) (_ io.ReadCloser, err error) {
	buffered := bufio.NewReaderSize(file, 64<<10)
	start, err := buffered.Peek(SignatureBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	compression := CompressionOf("", start)
	if byName {
		compression = CompressionOf(name, start)
	}
	if compression != Uncompressed && err != nil {
		return nil, Failure("read", name, err)
	}
	var contents io.ReadCloser
	switch compression {
	case Gzip:
		contents, err = gzip.NewReader(buffered)
	case Zstd:
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindowBytes)); err == nil {
			contents = decoder.IOReadCloser()
		}
	case Bzip2:
		contents = io.NopCloser(bzip2.NewReader(buffered))
	default:
		return io.NopCloser(buffered), nil
	}
	return named{contents, name}, Failure("read", name, err)
}

// Writer returns what compresses into a file with Gzip or Zstd. Close does not close the file.
func (c Compression) Writer(file io.Writer) (io.WriteCloser, error) {
	if c == Gzip {
		return gzip.NewWriter(file), nil
	}
	return zstd.NewWriter(file, zstd.WithEncoderConcurrency(1))
}
