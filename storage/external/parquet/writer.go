package parquet

import (
	"io"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
	"troupe/sql/vector/format"
	"troupe/storage/external"
)

// A row group is held in memory until it has so many rows, or bytes before compression.
const (
	groupRows  = 1 << 17
	groupBytes = 32 << 20
)

var codecs = map[string]compress.Codec{"": &parquet.Snappy, "snappy": &parquet.Snappy, "gzip": &parquet.Gzip, "zstd": &parquet.Zstd, "none": &parquet.Uncompressed}

// IsCodec reports whether NewWriter knows a compression.
func IsCodec(name string) bool { return codecs[name] != nil }

// encoder returns a value that is not NULL. It may keep the value's bytes in the writer's heap.
type encoder = func(v *vector.Vector, row int) (parquet.Value, error)

type writer struct {
	file     *parquet.GenericWriter[any]
	encoders []encoder
	values   []parquet.Value
	rows     []parquet.Row
	heap     []byte
	held     int
}

// inOrder is a group whose fields are not sorted by name.
type inOrder struct {
	parquet.Group
	fields []parquet.Field
}

func (g inOrder) Fields() []parquet.Field { return g.fields }

// NewWriter returns the writer of one file. A type that Parquet lacks is written as its text.
func NewWriter(target io.Writer, columns []external.Column, codec string, zone types.Zone) external.Writer {
	w, root := &writer{}, inOrder{Group: parquet.Group{}}
	for _, c := range columns {
		node, encode := w.encoding(c.Type, zone)
		root.Group[c.Name], w.encoders = parquet.Optional(node), append(w.encoders, encode)
	}
	sorted := root.Group.Fields()
	for _, c := range columns {
		root.fields = append(root.fields, sorted[slices.IndexFunc(sorted, func(f parquet.Field) bool { return f.Name() == c.Name })])
	}
	w.file = parquet.NewGenericWriter[any](target, parquet.NewSchema("schema", root), parquet.Compression(codecs[codec]), parquet.MaxRowsPerRowGroup(groupRows))
	return w
}

func (w *writer) Write(batch *vector.Batch) (err error) {
	width := len(w.encoders)
	w.values, w.rows, w.heap = vector.Resize(w.values, batch.Rows*width), w.rows[:0], w.heap[:0]
	for row := range batch.Rows {
		values := w.values[row*width:][:width]
		for i, encode := range w.encoders {
			if batch.Cols[i].IsNull(row) {
				values[i] = parquet.NullValue().Level(0, 0, i)
			} else if values[i], err = encode(batch.Cols[i], row); err != nil {
				return err
			} else {
				values[i] = values[i].Level(0, 1, i)
			}
		}
		w.rows = append(w.rows, values)
	}
	for _, col := range batch.Cols {
		w.held += 8*batch.Rows + col.SpanBytes()
	}
	if _, err := w.file.WriteRows(w.rows); err != nil || w.held < groupBytes {
		return err
	}
	w.held = 0
	return w.file.Flush()
}

func (w *writer) Finish() error { return w.file.Close() }

func fromWord(value func(word int64) parquet.Value) encoder {
	return func(v *vector.Vector, row int) (parquet.Value, error) { return value(v.Words[row]), nil }
}

func (w *writer) encoding(t types.Type, zone types.Zone) (parquet.Node, encoder) {
	float := func(word int64) float64 { return types.IntValue(word).Float() }
	switch precision, scale := t.NumericBounds(); t.Base() {
	case types.Bool:
		return parquet.Leaf(parquet.BooleanType), fromWord(func(word int64) parquet.Value { return parquet.BooleanValue(word != 0) })
	case types.Int2, types.Int4:
		return parquet.Int(t.IntBits()), fromWord(func(word int64) parquet.Value { return parquet.Int32Value(int32(word)) })
	case types.Int8:
		return parquet.Int(64), fromWord(parquet.Int64Value)
	case types.Float4:
		return parquet.Leaf(parquet.FloatType), fromWord(func(word int64) parquet.Value { return parquet.FloatValue(float32(float(word))) })
	case types.Float8:
		return parquet.Leaf(parquet.DoubleType), fromWord(func(word int64) parquet.Value { return parquet.DoubleValue(float(word)) })
	case types.Date:
		return parquet.Date(), fromWord(encodeDate)
	case types.Time:
		return parquet.TimeAdjusted(parquet.Microsecond, false), fromWord(parquet.Int64Value)
	case types.Timestamp, types.Timestamptz:
		return parquet.TimestampAdjusted(parquet.Microsecond, t.OID == types.TimestamptzOID), encodeTimestamp
	case types.Bytea:
		return parquet.Leaf(parquet.ByteArrayType), func(v *vector.Vector, row int) (parquet.Value, error) {
			return parquet.ByteArrayValue(v.Bytes(row)), nil
		}
	case types.UUID:
		return parquet.UUID(), func(v *vector.Vector, row int) (parquet.Value, error) {
			return parquet.FixedLenByteArrayValue(v.Bytes(row)), nil
		}
	case types.Numeric:
		if t.Mod != types.NoMod && 0 <= scale && scale <= precision && precision <= maxDecimalDigits {
			return w.decimalEncoding(t, precision, scale)
		}
	}
	write := format.Writer(t, false, zone)
	return parquet.String(), func(v *vector.Vector, row int) (parquet.Value, error) {
		start := len(w.heap)
		w.heap = write(w.heap, v, row)
		return parquet.ByteArrayValue(w.heap[start:]), nil
	}
}

func encodeDate(days int64) parquet.Value {
	switch days {
	case types.DateInfinity:
		return parquet.Int32Value(math.MaxInt32)
	case types.DateMinusInfinity:
		return parquet.Int32Value(-math.MaxInt32)
	}
	return parquet.Int32Value(int32(days - types.UnixEpoch))
}

func encodeTimestamp(v *vector.Vector, row int) (parquet.Value, error) {
	switch micros := v.Words[row]; {
	case micros == types.TimestampInfinity:
		return parquet.Int64Value(math.MaxInt64), nil
	case micros == types.TimestampMinusInfinity:
		return parquet.Int64Value(-math.MaxInt64), nil
	case micros >= math.MaxInt64+unixEpochMicros:
		return parquet.Value{}, outOfRange("Parquet timestamp")
	default:
		return parquet.Int64Value(micros - unixEpochMicros), nil
	}
}

func (w *writer) decimalEncoding(t types.Type, precision, scale int) (parquet.Node, encoder) {
	const narrowDigits = 18
	physical, modulus := parquet.Int64Type, new(big.Int).Lsh(big.NewInt(1), 8*decimalBytes)
	if precision > narrowDigits {
		physical = parquet.FixedLenByteArrayType(decimalBytes)
	}
	var unscaled big.Int
	return parquet.Decimal(scale, precision, physical), func(v *vector.Vector, row int) (parquet.Value, error) {
		d, err := t.FitDecimal(v.Decimal(row))
		if err != nil {
			return parquet.Value{}, err
		} else if !d.IsFinite() {
			return parquet.Value{}, sqlerr.New(sqlerr.NumericValueOutOfRange, "a Parquet decimal cannot be NaN")
		}
		if word, _, narrow := d.Narrow(); narrow {
			unscaled.SetInt64(word)
		} else {
			unscaled.SetString(strings.Replace(string(d.Append(nil)), ".", "", 1), 10)
		}
		if precision <= narrowDigits {
			return parquet.Int64Value(unscaled.Int64()), nil
		} else if unscaled.Sign() < 0 {
			unscaled.Add(&unscaled, modulus)
		}
		w.heap = append(w.heap, make([]byte, decimalBytes)...)
		return parquet.FixedLenByteArrayValue(unscaled.FillBytes(w.heap[len(w.heap)-decimalBytes:])), nil
	}
}
