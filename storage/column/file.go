package column

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"

	"troupe/sql/sqlerr"
)

// File is the metadata of a finished file. It never changes, and holds no descriptor between
// reads, so a segment may have any number of files.
type File struct {
	// ColumnIDs names the chunks of every group, in order.
	ColumnIDs []uint32
	Groups    []*Group

	path  string
	cache *Cache
}

// Group is a row group of a file.
type Group struct {
	Rows int
	// FirstRowID is the id of the first row. The others follow it.
	FirstRowID uint64

	file   *File
	chunks []chunkInfo
}

func (f *File) addGroup(rows int, firstRowID uint64) *Group {
	group := &Group{Rows: rows, FirstRowID: firstRowID, file: f, chunks: make([]chunkInfo, len(f.ColumnIDs))}
	f.Groups = append(f.Groups, group)
	return group
}

// Open reads a file's metadata. Its chunks will be kept in cache.
func Open(path string, cache *Cache) (*File, error) {
	f := &File{path: path, cache: cache}
	info, err := os.Stat(path)
	if err != nil {
		return nil, f.readError(err)
	}
	footerEnd := info.Size() - trailerBytes
	if footerEnd < 0 {
		return nil, f.damaged("It is too short.")
	}
	trailer, err := f.read(footerEnd, trailerBytes)
	if err != nil {
		return nil, err
	}
	field := func(i int) uint32 { return binary.LittleEndian.Uint32(trailer[4*i:]) }
	footerBytes, version, checksum := int64(field(0)), field(1), field(2)
	if string(trailer[12:]) != fileMagic || footerBytes > footerEnd {
		return nil, f.damaged("It does not end with a valid trailer.")
	}
	footer, err := f.read(footerEnd-footerBytes, footerBytes)
	switch {
	case err != nil:
		return nil, err
	case crc32.Update(crc32.Checksum(footer, castagnoli), castagnoli, trailer[:8]) != checksum:
		return nil, f.damaged("Its footer fails its checksum.")
	case version != fileVersion:
		return nil, sqlerr.Unsupported("version %d of column file %q", version, path)
	case !f.parseFooter(footer, footerEnd-footerBytes):
		return nil, f.damaged("Its footer is not valid.")
	}
	return f, nil
}

// Evict drops the file's chunks from the cache.
func (f *File) Evict() { f.cache.forget(f.Groups) }

// Bounds returns the bounds of the column at a position of the file's ColumnIDs.
func (g *Group) Bounds(position int) Bounds { return g.chunks[position].bounds }

// Chunk returns the column at a position of the file's ColumnIDs, or XX001 if it is damaged.
func (g *Group) Chunk(position int) (*Chunk, error) {
	f, info := g.file, &g.chunks[position]
	if chunk := f.cache.get(info); chunk != nil {
		return chunk, nil
	}
	data, err := f.read(info.offset, info.length)
	if err != nil {
		return nil, err
	}
	if crc32.Checksum(data, castagnoli) != info.checksum {
		return nil, f.damaged("The chunk at offset %d fails its checksum.", info.offset)
	}
	chunk, err := parseChunk(data, g.Rows)
	if err != nil {
		return nil, f.damaged("The chunk at offset %d is not valid.", info.offset)
	}
	f.cache.put(info, chunk)
	return chunk, nil
}

func (f *File) read(offset, length int64) ([]byte, error) {
	file, err := os.Open(f.path)
	if err != nil {
		return nil, f.readError(err)
	}
	data := make([]byte, length)
	_, err = file.ReadAt(data, offset)
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, f.readError(err)
	}
	return data, nil
}

func (f *File) readError(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return f.damaged("It is missing.")
	case errors.Is(err, io.EOF):
		return f.damaged("It is too short.")
	}
	return err
}

func (f *File) damaged(detail string, args ...any) error {
	return sqlerr.New(sqlerr.DataCorrupted, "column file %q is damaged", f.path).WithDetail(detail, args...)
}

// DiskBytes returns the size of the group's chunks.
func (g *Group) DiskBytes() (bytes int64) {
	for _, chunk := range g.chunks {
		bytes += chunk.length
	}
	return bytes
}
