package types

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
)

func init() {
	declareBoolean()
	declareNumbers()
	declareStrings()
	declareMoments()
}

func declareBoolean() {
	declare(declaration{
		oid: BoolOID, array: 1000, internalName: "bool", sqlName: "boolean", size: 1, category: BooleanCategory, preferred: true,
		parse: func(_ Clock, _ Type, text []byte) (Value, error) {
			b, err := parseBool(text)
			return BoolValue(b), err
		},
		appendText: func(dst []byte, _ Type, v Value, _ Zone) []byte { return append(dst, "ft"[v.Word]) },
		parseBinary: func(t Type, data []byte) (Value, error) {
			v, err := parseBinaryWord(t, data)
			return BoolValue(v.Word != 0), err
		},
		appendBinary: appendBinaryWord,
	})
}

func appendInt(dst []byte, _ Type, v Value, _ Zone) []byte { return strconv.AppendInt(dst, v.Word, 10) }

func declareNumbers() {
	for _, d := range []declaration{
		{oid: Int2OID, array: 1005, internalName: "int2", sqlName: "smallint", size: 2},
		{oid: Int4OID, array: 1007, internalName: "int4", sqlName: "integer", size: 4},
		{oid: Int8OID, array: 1016, internalName: "int8", sqlName: "bigint", size: 8},
	} {
		d.category, d.appendText, d.parseBinary, d.appendBinary = NumberCategory, appendInt, parseBinaryWord, appendBinaryWord
		d.parse = func(_ Clock, t Type, text []byte) (Value, error) {
			n, err := parseInt(t, string(text))
			return IntValue(n), err
		}
		declare(d)
	}
	for _, d := range []declaration{
		{oid: Float8OID, array: 1022, internalName: "float8", sqlName: "double precision", size: 8, preferred: true,
			parseBinary: parseBinaryWord,
			appendBinary: func(dst []byte, t Type, v Value) []byte {
				if math.IsNaN(v.Float()) {
					v.Word = 0x7ff8 << 48 // C's NaN, which is not Go's.
				}
				return appendBinaryWord(dst, t, v)
			}},
		{oid: Float4OID, array: 1021, internalName: "float4", sqlName: "real", size: 4,
			parseBinary: func(t Type, data []byte) (Value, error) {
				v, err := parseBinaryWord(t, data)
				return FloatValue(float64(math.Float32frombits(uint32(v.Word)))), err
			},
			appendBinary: func(dst []byte, _ Type, v Value) []byte {
				return binary.BigEndian.AppendUint32(dst, math.Float32bits(float32(v.Float())))
			}},
	} {
		d.class, d.category = ClassFloat, NumberCategory
		d.parse = func(_ Clock, t Type, text []byte) (Value, error) {
			f, err := parseFloat(t, text)
			return FloatValue(f), err
		}
		d.appendText = func(dst []byte, t Type, v Value, _ Zone) []byte { return appendFloat(dst, t, v.Float()) }
		declare(d)
	}
	fitted := func(t Type, d Decimal, err error) (Value, error) {
		if err == nil {
			d, err = t.FitDecimal(d)
		}
		return DecimalValue(d), err
	}
	declare(declaration{
		oid: NumericOID, array: 1231, internalName: "numeric", sqlName: "numeric", size: -1, class: ClassNumeric, category: NumberCategory,
		withModifiers: func(_ Type, mods []int32) (Type, error) { return numericWith(mods) },
		modifiedName: func(t Type) string {
			precision, scale := t.NumericBounds()
			return fmt.Sprintf("numeric(%d,%d)", precision, scale)
		},
		parse: func(_ Clock, t Type, text []byte) (Value, error) {
			d, err := ParseDecimal(string(text))
			return fitted(t, d, err)
		},
		appendText: func(dst []byte, _ Type, v Value, _ Zone) []byte { return v.Decimal().Append(dst) },
		parseBinary: func(t Type, data []byte) (Value, error) {
			d, err := parseBinaryDecimal(data)
			return fitted(t, d, err)
		},
		appendBinary: func(dst []byte, _ Type, v Value) []byte { return v.Decimal().AppendWire(dst) },
	})
}

func declareStrings() {
	read := func(t Type, text []byte) (Value, error) {
		if err := CheckText(text); err != nil {
			return Null, err
		}
		fitted, err := t.AppendFitted(nil, text, false)
		return TextValue(string(fitted)), err
	}
	withLength := func(t Type) string { return fmt.Sprintf("%s(%d)", t.Base(), t.Length()) }
	for _, d := range []declaration{
		{oid: TextOID, array: 1009, internalName: "text", sqlName: "text", size: -1, class: ClassText, category: StringCategory, preferred: true},
		{oid: VarcharOID, array: 1015, internalName: "varchar", sqlName: "character varying", size: -1, class: ClassText, category: StringCategory,
			withModifiers: Type.withLength, modifiedName: withLength},
		{oid: CharOID, array: 1014, internalName: "bpchar", sqlName: "character", size: -1, class: ClassPadded, category: StringCategory,
			withModifiers: Type.withLength, modifiedName: withLength},
		{oid: UnknownOID, internalName: "unknown", sqlName: "unknown", size: -2, class: ClassText, category: UnknownCategory},
	} {
		d.parse = func(_ Clock, t Type, text []byte) (Value, error) { return read(t, text) }
		d.appendText = func(dst []byte, _ Type, v Value, _ Zone) []byte { return append(dst, v.Bytes...) }
		d.parseBinary, d.appendBinary = read, appendBytes
		declare(d)
	}
}

func declareMoments() {
	declare(declaration{
		oid: DateOID, array: 1182, internalName: "date", sqlName: "date", size: 4, category: DatetimeCategory, sessionInput: true,
		parse: func(c Clock, _ Type, text []byte) (Value, error) {
			days, err := c.parseDate(text)
			return IntValue(days), err
		},
		appendText: func(dst []byte, _ Type, v Value, _ Zone) []byte { return appendDate(dst, v.Word) },
		parseBinary: func(t Type, data []byte) (Value, error) {
			v, err := parseBinaryWord(t, data)
			if IsFiniteDate(v.Word) && !DateInRange(v.Word) {
				return Null, ErrDateRange
			}
			return v, err
		},
		appendBinary: appendBinaryWord,
	})
	for _, d := range []declaration{
		{oid: TimestampOID, array: 1115, internalName: "timestamp", sqlName: "timestamp without time zone",
			parse: func(c Clock, t Type, text []byte) (Value, error) {
				micros, err := c.parseTimestamp(text)
				return IntValue(t.FitTimestamp(micros)), err
			},
			appendText: func(dst []byte, _ Type, v Value, _ Zone) []byte { return appendTimestamp(dst, v.Word) }},
		{oid: TimestamptzOID, array: 1185, internalName: "timestamptz", sqlName: "timestamp with time zone", preferred: true, sessionOutput: true,
			parse: func(c Clock, t Type, text []byte) (Value, error) {
				micros, err := c.parseInstant(text)
				return IntValue(t.FitTimestamp(micros)), err
			},
			appendText: func(dst []byte, _ Type, v Value, z Zone) []byte { return appendInstant(dst, v.Word, z) }},
	} {
		d.size, d.category, d.sessionInput = 8, DatetimeCategory, true
		d.withModifiers, d.modifiedName, d.appendBinary = Type.withPrecision, Type.nameWithPrecision, appendBinaryWord
		d.parseBinary = func(t Type, data []byte) (Value, error) {
			v, err := parseBinaryWord(t, data)
			if IsFiniteTimestamp(v.Word) && !TimestampInRange(v.Word) {
				return Null, ErrTimestampRange
			}
			return IntValue(t.FitTimestamp(v.Word)), err
		}
		declare(d)
	}
	declare(declaration{
		oid: IntervalOID, array: 1187, internalName: "interval", sqlName: "interval", size: 16, class: ClassInterval,
		category: TimespanCategory, preferred: true,
		withModifiers: func(_ Type, mods []int32) (Type, error) { return intervalWith(mods) },
		modifiedName: func(t Type) string {
			fields, precision := t.intervalBounds()
			if precision == anyPrecision {
				return "interval" + fieldClauses[fields]
			}
			return fmt.Sprintf("interval%s(%d)", fieldClauses[fields], precision)
		},
		parse: func(_ Clock, t Type, text []byte) (Value, error) {
			d, err := parseDuration(t, string(text))
			if err == nil {
				d, err = t.FitDuration(d)
			}
			return DurationValue(d), err
		},
		appendText: func(dst []byte, _ Type, v Value, _ Zone) []byte { return v.Duration().Append(dst) },
		parseBinary: func(t Type, data []byte) (Value, error) {
			if err := checkBinarySize(data, int(t.Size())); err != nil {
				return Null, err
			}
			d, err := t.FitDuration(DecodeDuration(data))
			return DurationValue(d), err
		},
		appendBinary: appendBytes,
	})
}
