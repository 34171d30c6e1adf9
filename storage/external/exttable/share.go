package exttable

import (
	"context"
	"io"

	"troupe/sql/types"
	"troupe/storage/external/gpfdist"
	"troupe/storage/external/source"
)

// Share is one segment's part in a statement's use of a table.
type Share struct {
	*Definition
	Segment int
	// Token is random, and the same on all segments, as are Users, which Assign has given.
	Token string
	Users [][]int
	Clock types.Clock
	// Env is for a command.
	Env []string
	// Block runs a call that waits for the outside, and fails if the statement has been stopped.
	Block func(call func() error) error
}

// wait is Block for a call that the work goes on from even if it fails, as at the end of a file.
func wait[T any](s *Share, call func() (T, error)) (result T, err error) {
	if stopped := s.Block(func() error { result, err = call(); return nil }); stopped != nil {
		return result, stopped
	}
	return result, err
}

// open is wait for a call that opens something, which is closed if the statement has been stopped meanwhile.
func open[T io.Closer](ctx context.Context, s *Share, call func(context.Context) (T, error)) (opened T, err error) {
	var failure error
	if stopped := s.Block(func() error { opened, failure = call(ctx); return nil }); stopped != nil && failure == nil {
		defer opened.Close()
		return opened, stopped
	}
	return opened, failure
}

// These do only the waiting under Block, so that parsing and compressing count as work.
type (
	waitingReader struct {
		*Share
		data io.Reader
	}
	waitingReaderAt struct {
		*Share
		data io.ReaderAt
	}
	waitingWriter struct {
		*Share
		data io.Writer
	}
)

func (r waitingReader) Read(p []byte) (int, error) {
	return wait(r.Share, func() (int, error) { return r.data.Read(p) })
}

func (r waitingReaderAt) ReadAt(p []byte, offset int64) (int, error) {
	return wait(r.Share, func() (int, error) { return r.data.ReadAt(p, offset) })
}

func (w waitingWriter) Write(p []byte) (int, error) {
	return wait(w.Share, func() (int, error) { return w.data.Write(p) })
}

func (s *Share) command() source.Command { return source.Command{Text: s.Command, Env: s.Env} }

func (s *Share) client(location int) gpfdist.Client {
	return gpfdist.Client{Location: s.Locations[location], Token: s.Token, Number: location, Segment: s.Segment, Segments: len(s.Users[location])}
}
