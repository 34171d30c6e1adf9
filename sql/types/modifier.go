package types

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"troupe/sql/sqlerr"
)

const (
	// modOffset is added to the modifiers of strings and numerics, as PostgreSQL does.
	modOffset           = 4
	maxStringLength     = 10 << 20
	maxNumericPrecision = 1000
	// maxSecondDigits is the finest precision of a time.
	maxSecondDigits = 6
	anyPrecision    = 0xffff
)

// fieldSet is a set of the parts of a date or an interval. The bits from monthField to
// secondField are PostgreSQL's, which the grammar and an interval's modifier use.
type fieldSet int32

const (
	monthField  fieldSet = 1 << 1
	yearField   fieldSet = 1 << 2
	dayField    fieldSet = 1 << 3
	hourField   fieldSet = 1 << 10
	minuteField fieldSet = 1 << 11
	secondField fieldSet = 1 << 12
	allFields   fieldSet = 0x7fff

	dateFields = yearField | monthField | dayField
	timeFields = hourField | minuteField | secondField
)

var fieldClauses = map[fieldSet]string{
	allFields:                          "",
	yearField:                          " year",
	monthField:                         " month",
	dayField:                           " day",
	hourField:                          " hour",
	minuteField:                        " minute",
	secondField:                        " second",
	yearField | monthField:             " year to month",
	dayField | hourField:               " day to hour",
	dayField | hourField | minuteField: " day to minute",
	dayField | timeFields:              " day to second",
	hourField | minuteField:            " hour to minute",
	timeFields:                         " hour to second",
	minuteField | secondField:          " minute to second",
}

// finest returns the smallest unit among an interval's fields.
func (s fieldSet) finest() fieldSet {
	for _, field := range [...]fieldSet{secondField, minuteField, hourField, dayField, monthField} {
		if s&field != 0 {
			return field
		}
	}
	return yearField
}

func badModifier(format string, args ...any) (Type, error) {
	return Unknown, sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
}

var errManyModifiers = sqlerr.New(sqlerr.InvalidParameterValue, "invalid type modifier")

// withPrecision sets the digits of a second that a type of time keeps.
func (t Type) withPrecision(mods []int32) (Type, error) {
	switch word, _, _ := strings.Cut(t.String(), " "); {
	case len(mods) > 1:
		return Unknown, errManyModifiers
	case mods[0] < 0:
		return badModifier("%s(%d) precision must not be negative", strings.ToUpper(word), mods[0])
	}
	return t.WithMod(min(mods[0], maxSecondDigits)), nil
}

func (t Type) nameWithPrecision() string {
	return strings.Replace(t.Base().String(), " ", fmt.Sprintf("(%d) ", t.Mod), 1)
}

func (t Type) withLength(mods []int32) (Type, error) {
	if len(mods) > 1 {
		return Unknown, errManyModifiers
	}
	length := mods[0]
	name := "varchar"
	if t.OID == CharOID {
		name = "char"
	}
	switch {
	case length < 1:
		return badModifier("length for type %s must be at least 1", name)
	case length > maxStringLength:
		return badModifier("length for type %s cannot exceed %d", name, maxStringLength)
	}
	return Type{OID: t.OID, Mod: length + modOffset}, nil
}

func numericWith(mods []int32) (Type, error) {
	precision, scale := mods[0], int32(0)
	if len(mods) > 1 {
		scale = mods[1]
	}
	switch {
	case len(mods) > 2:
		return badModifier("invalid NUMERIC type modifier")
	case precision < 1 || precision > maxNumericPrecision:
		return badModifier("NUMERIC precision %d must be between 1 and %d", precision, maxNumericPrecision)
	case scale < -maxNumericPrecision || scale > maxNumericPrecision:
		return badModifier("NUMERIC scale %d must be between %d and %d", scale, -maxNumericPrecision, maxNumericPrecision)
	}
	return Type{OID: NumericOID, Mod: (precision<<16 | scale&0x7ff) + modOffset}, nil
}

func intervalWith(mods []int32) (Type, error) {
	_, known := fieldClauses[fieldSet(mods[0])]
	switch {
	case !known || len(mods) > 2:
		return badModifier("invalid INTERVAL type modifier")
	case len(mods) == 1 && fieldSet(mods[0]) == allFields:
		return Interval, nil
	case len(mods) == 1:
		return Type{OID: IntervalOID, Mod: mods[0]<<16 | anyPrecision}, nil
	case mods[1] < 0:
		return badModifier("INTERVAL(%d) precision must not be negative", mods[1])
	}
	return Type{OID: IntervalOID, Mod: mods[0]<<16 | min(mods[1], maxSecondDigits)}, nil
}

// NumericBounds returns the precision and scale of a numeric type that has a modifier.
func (t Type) NumericBounds() (precision, scale int) {
	mod := int(t.Mod - modOffset)
	return mod >> 16, (mod&0x7ff ^ 0x400) - 0x400 // The scale is a signed number of 11 bits.
}

// Length returns the n of varchar(n) or char(n).
func (t Type) Length() int { return int(t.Mod - modOffset) }

func (t Type) intervalBounds() (fields fieldSet, precision int32) {
	return fieldSet(t.Mod>>16) & allFields, t.Mod & anyPrecision
}

// FitDecimal rounds d to a numeric type's scale, and refuses it if it then exceeds the precision.
func (t Type) FitDecimal(d Decimal) (Decimal, error) {
	if t.Mod == NoMod || d.IsNaN() {
		return d, nil
	}
	precision, scale := t.NumericBounds()
	d = d.rescaled(scale, halfUp)
	if d.IsZero() || d.IsFinite() && d.integerDigits() <= precision-scale {
		return d, nil
	}
	const field = "A field with precision %d, scale %d "
	overflow := sqlerr.New(sqlerr.NumericValueOutOfRange, "numeric field overflow")
	switch {
	case !d.IsFinite():
		return d, overflow.WithDetail(field+"cannot hold an infinite value.", precision, scale)
	case precision == scale:
		return d, overflow.WithDetail(field+"must round to an absolute value less than 1.", precision, scale)
	}
	return d, overflow.WithDetail(field+"must round to an absolute value less than 10^%d.", precision, scale, precision-scale)
}

// AppendFitted appends valid text, cut or padded to a string type's length.
// Unless mayCut is set, only blanks may be cut.
func (t Type) AppendFitted(dst, text []byte, mayCut bool) ([]byte, error) {
	if t.Mod == NoMod || t.OID != CharOID && len(text) <= t.Length() {
		return append(dst, text...), nil
	}
	end, characters := CharacterOffset(text, t.Length())
	for i := end; !mayCut && i < len(text); i++ {
		if text[i] != ' ' {
			return dst, sqlerr.New(sqlerr.StringDataRightTruncation, "value too long for type %s", t)
		}
	}
	dst = append(dst, text[:end]...)
	if t.OID == CharOID {
		const blanks = "                                "
		for missing := t.Length() - characters; missing > 0; missing -= len(blanks) {
			dst = append(dst, blanks[:min(missing, len(blanks))]...)
		}
	}
	return dst, nil
}

// CharacterOffset returns the bytes and the characters in the first n characters of valid text.
func CharacterOffset(text []byte, n int) (offset, characters int) {
	if head := text[:min(n, len(text))]; IsASCII(head) {
		return len(head), len(head)
	}
	for i, c := range text {
		if utf8.RuneStart(c) {
			if characters == n {
				return i, n
			}
			characters++
		}
	}
	return len(text), characters
}

// FitTimestamp rounds a timestamp to a timestamp type's precision.
func (t Type) FitTimestamp(micros int64) int64 {
	if t.Mod == NoMod || !IsFiniteTimestamp(micros) {
		return micros
	}
	rounded, _ := roundMicros(micros, t.Mod)
	return rounded
}

// roundMicros keeps some digits of a second's fraction. Halves go away from zero.
func roundMicros(micros int64, digits int32) (rounded int64, ok bool) {
	unit := Pow10(int(maxSecondDigits - digits))
	rounded, ok = addChecked(micros, int64(cmp.Compare(micros, 0))*(unit/2))
	return rounded - rounded%unit, ok
}

// FitDuration drops the parts of d that are finer than an interval type's fields, and rounds its seconds.
func (t Type) FitDuration(d Duration) (Duration, error) {
	fields, precision := t.intervalBounds()
	switch fields.finest() {
	case yearField:
		d = Duration{Months: d.Months - d.Months%MonthsPerYear}
	case monthField:
		d = Duration{Months: d.Months}
	case dayField:
		d.Micros = 0
	case hourField:
		d.Micros -= d.Micros % MicrosPerHour
	case minuteField:
		d.Micros -= d.Micros % MicrosPerMinute
	}
	if precision == anyPrecision {
		return d, nil
	}
	micros, ok := roundMicros(d.Micros, precision)
	return checkedDuration(int64(d.Months), int64(d.Days), micros, ok)
}
