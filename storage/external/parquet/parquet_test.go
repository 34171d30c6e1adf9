package parquet

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
	"troupe/storage/external"
)

var columns = []external.Column{{Name: "n", Type: types.Int8}, {Name: "noise", Type: types.Float8}}

// counting counts the bytes that are read.
type counting struct {
	*bytes.Reader
	bytes int
}

func (c *counting) ReadAt(p []byte, offset int64) (int, error) {
	n, err := c.Reader.ReadAt(p, offset)
	c.bytes += n
	return n, err
}

func numbered(t *testing.T, rows int) []byte {
	t.Helper()
	var file bytes.Buffer
	w, batch, random := NewWriter(&file, columns, "none", types.Zone{}), vector.NewBatch([]types.Type{types.Int8, types.Float8}), rand.New(rand.NewPCG(1, 2))
	for n := range rows {
		batch.AppendValues(types.IntValue(int64(n)), types.FloatValue(random.Float64()))
	}
	if err := errors.Join(w.Write(batch), w.Finish()); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// readFrom reads the first column of the row groups that reach a number.
func readFrom(file []byte, least int64) (rows, bytesRead int, err error) {
	data, batch := &counting{Reader: bytes.NewReader(file)}, vector.NewBatch([]types.Type{types.Int8})
	r, err := Open(Request{Name: "f", Data: data, Size: data.Size(), Columns: columns[:1], Takes: func(int) bool { return true },
		MayMatch: func(_ int, bounds *vector.Vector) bool { return bounds.Words[1] >= least }})
	for err == nil {
		err = r.Read(batch, vector.BatchRows)
		rows += batch.Rows
	}
	return rows, data.bytes, err
}

func TestOnlyWantedColumnsAndRowGroupsAreRead(t *testing.T) {
	file := numbered(t, 3*groupRows)
	rows, read, err := readFrom(file, 2*groupRows)
	if !errors.Is(err, io.EOF) || rows != groupRows || read > len(file)/5 {
		t.Errorf("got %d rows from %d of %d bytes, and %v", rows, read, len(file), err)
	}
}

func TestEveryTruncationIsAnError(t *testing.T) {
	file := numbered(t, 20)
	for size := range len(file) {
		if _, _, err := readFrom(file[:size], 0); !sqlerr.Is(err, sqlerr.BadCopyFileFormat) {
			t.Fatalf("cut at %d of %d bytes: got %v", size, len(file), err)
		}
	}
}

func TestSparksTimestamps(t *testing.T) {
	const julianDayOf2000, nanos = 2451545, 3_600_000_000_000 + 1500
	var file bytes.Buffer
	if err := parquet.Write(&file, []struct{ At deprecated.Int96 }{{deprecated.Int96{nanos % (1 << 32), nanos >> 32, julianDayOf2000 + 1}}}); err != nil {
		t.Fatal(err)
	}
	batch := vector.NewBatch([]types.Type{types.Timestamp})
	r, err := Open(Request{Data: bytes.NewReader(file.Bytes()), Size: int64(file.Len()), Columns: []external.Column{{Name: "at", Type: types.Timestamp}}, Takes: func(int) bool { return true }})
	if err == nil {
		err = r.Read(batch, 1)
	}
	if err != nil {
		t.Fatal(err)
	} else if got := string(types.AppendText(nil, types.Timestamp, batch.Cols[0].Value(0), types.Zone{})); got != "2000-01-02 01:00:00.000002" {
		t.Errorf("got %s", got)
	}
}
