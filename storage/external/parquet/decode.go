package parquet

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/parquet-go/parquet-go"
	thrift "github.com/parquet-go/parquet-go/format"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
	"troupe/sql/vector/format"
)

// adder appends a value that is not NULL.
type adder = func(out *vector.Vector, value parquet.Value) error

// decoder turns a stored column's values into those of a type.
type decoder struct {
	add adder
	// keepsOrder says that the stored bounds, once decoded, bound the values. Those of floats leave out NaN.
	keepsOrder bool
}

// newDecoder takes values of another type through their text, so that one which does not fit is an error.
func newDecoder(stored *parquet.Column, to types.Type, clock types.Clock) (decoder, error) {
	own, add := naturalType(stored, to)
	parse := format.TextReader(to, clock)
	switch {
	case add == nil:
		return decoder{}, sqlerr.Unsupported("the Parquet type of column \"%s\"", stored.Name()).WithHint("Lists, maps and structures cannot be read. Leave the column out of the table.")
	case own == types.Text:
		return decoder{func(out *vector.Vector, v parquet.Value) error { return parse(out, v.ByteArray()) }, to == types.Text}, nil
	case own == to || own == types.Int4 && to == types.Int8:
		return decoder{add, own.Class() != types.ClassFloat && own != types.Numeric && stored.Type().Kind() != parquet.Int96}, nil
	}
	one, write := vector.New(own.Class()), format.Writer(own, false, clock.Zone)
	var text []byte
	convert := func(out *vector.Vector) error {
		text = write(text[:0], one, 0)
		return parse(out, text)
	}
	if own == types.Numeric && to.OID == types.NumericOID {
		convert = func(out *vector.Vector) error {
			fitted, err := to.FitDecimal(one.Decimal(0))
			if err == nil {
				out.AppendDecimal(fitted)
			}
			return err
		}
	}
	isExact := func(t types.Type) bool { return t.Category() == types.NumberCategory && t.Class() != types.ClassFloat }
	return decoder{func(out *vector.Vector, v parquet.Value) error {
		one.Reset(0)
		if err := add(one, v); err != nil {
			return err
		}
		return convert(out)
	}, isExact(own) && isExact(to) && stored.Type().Kind() != parquet.ByteArray}, nil
}

func words(word func(parquet.Value) int64) adder {
	return func(out *vector.Vector, v parquet.Value) error {
		out.AppendWord(word(v))
		return nil
	}
}

func addBytes(out *vector.Vector, v parquet.Value) error {
	out.AppendBytes(v.ByteArray())
	return nil
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

// naturalType returns the type that holds a column's values as they are, or no adder if there is none.
func naturalType(stored *parquet.Column, to types.Type) (types.Type, adder) {
	if !stored.Leaf() || stored.Repeated() {
		return to, nil
	}
	var logical thrift.LogicalTypeValue
	if annotated := stored.Type().LogicalType(); annotated != nil {
		logical = annotated.Value
	}
	switch t := logical.(type) {
	case *thrift.StringType, *thrift.EnumType, *thrift.JsonType, *thrift.NullType:
		return types.Text, addBytes
	case *thrift.UUIDType:
		return types.UUID, addBytes
	case *thrift.DateType:
		return types.Date, addDate
	case *thrift.DecimalType:
		return types.Numeric, decimals(int(t.Scale))
	case *thrift.TimeType:
		return types.Time, times(t.Unit.Value.Duration())
	case *thrift.TimestampType:
		if t.IsAdjustedToUTC {
			return types.Timestamptz, timestamps(t.Unit.Value.Duration())
		}
		return types.Timestamp, timestamps(t.Unit.Value.Duration())
	case *thrift.IntType:
		if !t.IsSigned && t.BitWidth == 64 {
			return types.Numeric, func(out *vector.Vector, v parquet.Value) error {
				out.AppendDecimal(types.NewDecimal128(0, v.Uint64(), 0))
				return nil
			}
		} else if !t.IsSigned {
			return types.Int8, words(func(v parquet.Value) int64 { return int64(v.Uint32()) })
		}
	case nil:
	default:
		return to, nil
	}
	return physicalType(stored.Type().Kind(), to)
}

func physicalType(kind parquet.Kind, to types.Type) (types.Type, adder) {
	switch {
	case kind == parquet.Boolean:
		return types.Bool, words(func(v parquet.Value) int64 { return types.BoolValue(v.Boolean()).Word })
	case kind == parquet.Int32:
		return types.Int4, words(integer)
	case kind == parquet.Int64:
		return types.Int8, words(integer)
	case kind == parquet.Float && to != types.Float8:
		return types.Float4, words(func(v parquet.Value) int64 { return types.FloatValue(float64(v.Float())).Word })
	case kind == parquet.Float:
		return types.Float8, words(func(v parquet.Value) int64 { return types.FloatValue(float64(v.Float())).Word })
	case kind == parquet.Double:
		return types.Float8, words(func(v parquet.Value) int64 { return types.FloatValue(v.Double()).Word })
	case kind == parquet.Int96 && to.OID == types.TimestamptzOID:
		return types.Timestamptz, addInt96
	case kind == parquet.Int96:
		return types.Timestamp, addInt96
	case to == types.Bytea:
		return types.Bytea, addBytes
	case kind == parquet.ByteArray: // Older writers do not mark their strings.
		return types.Text, addBytes
	}
	return to, nil
}

func outOfRange(what string) error {
	return sqlerr.New(sqlerr.DatetimeFieldOverflow, "%s out of range", what)
}

// The greatest number, and its negative, stand for the infinities, as in DuckDB.
func addDate(out *vector.Vector, v parquet.Value) error {
	switch days := int64(v.Int32()); {
	case days == math.MaxInt32:
		out.AppendWord(types.DateInfinity)
	case days == -math.MaxInt32:
		out.AppendWord(types.DateMinusInfinity)
	case !types.DateInRange(days + types.UnixEpoch):
		return outOfRange("date")
	default:
		out.AppendWord(days + types.UnixEpoch)
	}
	return nil
}

// microseconds rounds what is finer.
func microseconds(n int64, unit time.Duration) (_ int64, fits bool) {
	if unit == time.Nanosecond {
		return n/1000 + (n%1000+1500)/1000 - 1, true
	}
	factor := int64(unit / time.Microsecond)
	return n * factor, n*factor/factor == n
}

func times(unit time.Duration) adder {
	return func(out *vector.Vector, v parquet.Value) error {
		micros, fits := microseconds(integer(v), unit)
		if !fits || micros < 0 || micros > types.MicrosPerDay {
			return outOfRange("time")
		}
		out.AppendWord(micros)
		return nil
	}
}

const unixEpochMicros = types.UnixEpoch * types.MicrosPerDay

func timestamps(unit time.Duration) adder {
	return func(out *vector.Vector, v parquet.Value) error {
		switch micros, fits := microseconds(v.Int64(), unit); {
		case v.Int64() == math.MaxInt64:
			out.AppendWord(types.TimestampInfinity)
		case v.Int64() == -math.MaxInt64:
			out.AppendWord(types.TimestampMinusInfinity)
		case !fits || micros+unixEpochMicros > micros || !types.TimestampInRange(micros+unixEpochMicros):
			return outOfRange("timestamp")
		default:
			out.AppendWord(micros + unixEpochMicros)
		}
		return nil
	}
}

// addInt96 reads the timestamp of Hive and Spark: nanoseconds since midnight, and a Julian day.
func addInt96(out *vector.Vector, v parquet.Value) error {
	parts := v.Int96()
	sinceMidnight, _ := microseconds(int64(parts[1])<<32|int64(parts[0]), time.Nanosecond)
	micros, ok := types.JoinTimestamp(int64(int32(parts[2]))+types.JulianEpoch, sinceMidnight)
	if !ok {
		return outOfRange("timestamp")
	}
	out.AppendWord(micros)
	return nil
}

const decimalBytes, maxDecimalDigits = 16, 38

func decimals(scale int) adder {
	if scale < 0 || scale > maxDecimalDigits {
		return nil
	}
	return func(out *vector.Vector, v parquet.Value) error {
		if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
			out.AppendDecimal(types.NewDecimal(integer(v), scale))
			return nil
		}
		var wide [decimalBytes]byte
		data := v.ByteArray()
		if len(data) > decimalBytes {
			return sqlerr.Unsupported("a Parquet decimal of more than %d digits", maxDecimalDigits)
		}
		for i := 0; len(data) > 0 && data[0] >= 0x80 && i < decimalBytes; i++ {
			wide[i] = 0xff
		}
		copy(wide[decimalBytes-len(data):], data)
		out.AppendDecimal(types.NewDecimal128(int64(binary.BigEndian.Uint64(wide[:])), binary.BigEndian.Uint64(wide[8:]), scale))
		return nil
	}
}
