package exttable

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"troupe/sql/vector"
	"troupe/storage/external"
	"troupe/storage/external/gpfdist"
	"troupe/storage/external/parquet"
	"troupe/storage/external/source"
)

// Sink writes a segment's share of the rows. It opens nothing until it has one.
type Sink struct {
	Share

	target source.Sink
	rows   external.Writer
	// pending has whole rows on their way to target, and packer compresses into it.
	pending bytes.Buffer
	packer  io.WriteCloser
}

// Write takes a batch with the table's columns.
func (s *Sink) Write(ctx context.Context, batch *vector.Batch) error {
	if s.rows == nil {
		if err := s.start(ctx); err != nil {
			return err
		}
	}
	if err := s.rows.Write(batch); err != nil || s.pending.Len() < gpfdist.ChunkBytes {
		return err
	}
	return s.flush()
}

func (s *Sink) start(ctx context.Context) (err error) {
	err = s.Block(func() error {
		target, err := s.create(ctx)
		if err == nil {
			s.target = target
		}
		return err
	})
	if err != nil {
		return err
	} else if s.isParquet() {
		s.rows = parquet.NewWriter(&s.pending, s.columns, s.compression, s.Clock.Zone)
		return nil
	}
	var out io.Writer = &s.pending
	if compression := fileCompressions[s.compression]; compression != source.Uncompressed {
		if s.packer, err = compression.Writer(out); err != nil {
			return err
		}
		out = s.packer
	}
	s.format.Clock = s.Clock
	s.rows, err = external.NewWriter(out, s.format, s.columns)
	return err
}

func (s *Sink) create(ctx context.Context) (source.Sink, error) {
	location := slices.IndexFunc(s.Users, func(users []int) bool { return slices.Contains(users, s.Segment) })
	if s.Command != "" {
		return s.command().Input(ctx)
	} else if s.Protocol() == source.Gpfdist {
		return s.client(location).Write(ctx)
	}
	name := fmt.Sprintf("%s-%d.%s", s.Token, s.Segment, strings.Replace(s.formatName, "text", "txt", 1))
	if !s.isParquet() {
		name += string(fileCompressions[s.compression])
	}
	return s.Locations[location].Create(ctx, name)
}

func (s *Sink) flush() error {
	_, err := s.pending.WriteTo(waitingWriter{&s.Share, s.target})
	return err
}

// Finish completes what has been written.
func (s *Sink) Finish() error {
	if s.rows == nil {
		return nil
	}
	err := s.rows.Finish()
	if err == nil && s.packer != nil {
		err = s.packer.Close()
	}
	if err == nil {
		err = s.flush()
	}
	if err != nil {
		return err
	}
	target := s.target
	s.target = nil
	return s.Block(target.Finish)
}

// Abandon takes back what it can, unless the sink has been finished.
func (s *Sink) Abandon() {
	if s.target != nil {
		s.target.Abandon()
	}
}
