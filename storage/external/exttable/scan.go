package exttable

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
	"troupe/storage/external"
	"troupe/storage/external/gpfdist"
	"troupe/storage/external/parquet"
	"troupe/storage/external/source"
)

const (
	// Files go to the segments whole once there are manyFiles for each.
	manyFiles = 4
	// A part of a text file has at least minPartBytes. Each reader scans all that precedes its part, so more than maxParts gain little.
	minPartBytes = 1 << 20
	maxParts     = 16
)

// Scan reads a segment's share of the rows.
type Scan struct {
	Share
	// Wanted has the positions of the columns that Emit is given. Those of text that are not wanted are still checked.
	Wanted []int
	Emit   func(*vector.Batch) error
	// MayMatch is parquet.Request's, for the wanted columns.
	MayMatch func(column int, bounds *vector.Vector) bool

	// Rejects is nil unless the table has a reject limit.
	Rejects *external.Rejects
	// Seen has, by location, a hash of what the segment took it to hold. Rows are neither lost nor repeated only if all segments agree.
	Seen map[int]uint64

	parsed, picked *vector.Batch
}

// Run reads to the end, or to the first error.
func (s *Scan) Run(ctx context.Context) (err error) {
	s.format.Clock, s.Rejects, s.Seen = s.Clock, external.NewRejects(s.Limit), map[int]uint64{}
	var all []types.Type
	for _, c := range s.columns {
		all = append(all, c.Type)
	}
	s.parsed, s.picked = vector.NewBatch(all), &vector.Batch{}
	for _, at := range s.Wanted {
		s.picked.Cols = append(s.picked.Cols, s.parsed.Cols[at])
	}
	for i := 0; i < len(s.Users) && err == nil; i++ {
		// Each segment starts at another location, so that all servers work at once.
		switch location := (i + max(s.Segment, 0)) % len(s.Users); {
		case !slices.Contains(s.Users[location], s.Segment):
		case s.Command != "":
			err = s.readStream(ctx, s.command().Name(), s.command().Output)
		case s.Protocol() == source.Gpfdist:
			err = s.readChunks(ctx, location)
		default:
			err = s.readFiles(ctx, location)
		}
	}
	return err
}

func (s *Scan) readFiles(ctx context.Context, location int) error {
	files, err := wait(&s.Share, func() ([]source.File, error) { return s.Locations[location].List(ctx, s.isParquet()) })
	if err != nil {
		return err
	}
	listing := xxh3.New()
	for _, f := range files {
		_, _ = fmt.Fprintln(listing, f.Name, f.Version) // A hash does not fail.
	}
	s.Seen[location] = listing.Sum64()
	users := s.Users[location]
	isOwn := func(turn int) bool { return users[(location+turn)%len(users)] == s.Segment }
	divides := len(files) < manyFiles*len(users)
	for i := 0; i < len(files) && err == nil; i++ {
		f, parts := files[i], 1
		if divides && s.Protocol() == source.Local && source.CompressionOf(f.Name, nil) == source.Uncompressed {
			parts = int(min(int64(len(users)), maxParts, f.Size/minPartBytes))
		}
		switch {
		case s.isParquet() && len(files) > 1 && strings.IndexAny(path.Base(f.Name), "_.") == 0: // Spark leaves such markers beside the data.
		case s.isParquet() && (divides || isOwn(i)):
			err = s.readParquet(ctx, f, func(group int) bool { return !divides || isOwn(i+group) })
		case s.isParquet():
		case parts > 1:
			for part := range parts {
				if isOwn(i + part) {
					err = s.readPart(ctx, f, part, parts)
				}
			}
		case isOwn(i):
			err = s.readStream(ctx, f.Name, f.Open)
		}
	}
	return err
}

func (s *Scan) readStream(ctx context.Context, name string, start func(context.Context) (io.ReadCloser, error)) error {
	data, err := open(ctx, &s.Share, start)
	if err != nil {
		return err
	}
	defer data.Close()
	contents, err := source.Decompress(name, waitingReader{&s.Share, data}, s.Command == "")
	if err != nil {
		return err
	}
	defer contents.Close()
	return s.readText(external.Input{Data: contents, File: name}, s.format)
}

func (s *Scan) readPart(ctx context.Context, f source.File, part, parts int) error {
	file, err := open(ctx, &s.Share, f.OpenAt)
	if err != nil {
		return err
	}
	defer file.Close()
	data, start := waitingReaderAt{&s.Share, file}, make([]byte, source.SignatureBytes)
	if _, err := data.ReadAt(start, 0); err != nil {
		return err
	} else if compressed := source.CompressionOf("", start) != source.Uncompressed; compressed && part == 0 {
		return s.readStream(ctx, f.Name, f.Open)
	} else if compressed {
		return nil
	}
	in, err := s.format.Part(data, f.Size, part, parts)
	if err != nil {
		return err
	}
	in.File = f.Name
	return s.readText(in, s.format)
}

func (s *Scan) readChunks(ctx context.Context, location int) error {
	format := s.format
	chunks, err := open(ctx, &s.Share, func(ctx context.Context) (*gpfdist.Reader, error) {
		return s.client(location).Read(ctx, gpfdist.Format{Framing: format.Framing(), Header: format.HasHeader()})
	})
	if err != nil {
		return err
	}
	defer chunks.Close()
	if s.Seen[location] = xxh3.HashString(chunks.Session); chunks.Session == "" && format.MatchesHeader() {
		return sqlerr.Unsupported("HEADER MATCH with a server other than troupe fdist")
	} else if chunks.Session == "" {
		format = format.WithoutHeader()
	}
	for err == nil {
		var in external.Input
		if in, err = wait(&s.Share, chunks.Next); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = s.readText(in, format)
		}
	}
	return err
}

func (s *Scan) readText(in external.Input, format external.Format) error {
	in.External, in.Rejects = true, s.Rejects
	reader, err := external.NewReader(in, format, s.name, s.columns)
	if err != nil {
		return err
	}
	return s.drain(reader, s.parsed)
}

func (s *Scan) readParquet(ctx context.Context, f source.File, takes func(group int) bool) error {
	file, err := open(ctx, &s.Share, f.OpenAt)
	if err != nil {
		return err
	}
	defer file.Close()
	request := parquet.Request{Name: f.Name, Data: waitingReaderAt{&s.Share, file}, Size: f.Size, Clock: s.Clock, Takes: takes, MayMatch: s.MayMatch}
	for _, at := range s.Wanted {
		request.Columns = append(request.Columns, s.columns[at])
	}
	reader, err := parquet.Open(request)
	if err != nil {
		return err
	}
	defer reader.Close()
	return s.drain(reader, s.picked)
}

// drain reads into a batch that shares its columns with picked.
func (s *Scan) drain(reader external.Reader, batch *vector.Batch) error {
	for {
		if err := reader.Read(batch, vector.BatchRows); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		s.picked.Rows = batch.Rows
		if err := s.Emit(s.picked); err != nil {
			return err
		}
	}
}
