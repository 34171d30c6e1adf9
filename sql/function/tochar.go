package function

import (
	"math"
	"strconv"

	"troupe/sql/function/picture"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// This file has the functions that take a template. They are Stable because PostgreSQL's depend on the locale.

func init() {
	text := types.Text
	for _, t := range []types.Type{types.Timestamp, types.Timestamptz, types.Interval} {
		define("to_char", text, timesToChar, t, text).withVolatility(Stable)
	}
	for _, t := range []types.Type{types.Int4, types.Int8, types.Numeric, types.Float4, types.Float8} {
		define("to_char", text, building(appendNumberPicture), t, text).withVolatility(Stable)
	}
	define("to_number", types.Numeric, textsToNumbers, text, text).withVolatility(Stable)
	define("to_date", types.Date, perRow(asDate, func(c *Call, row int) (int64, error) {
		found, err := timePicture(c, row).Read(string(c.text(0, row)))
		if err == nil && !types.DateInRange(found.Date) {
			return 0, datetimeOverflow(`date out of range: "%s"`, c.text(0, row))
		}
		return found.Date, err
	}), text, text).withVolatility(Stable)
	define("to_timestamp", types.Timestamptz, inZone(asInstant, func(c *Call, z types.Zone, row int) (int64, error) {
		found, err := timePicture(c, row).Read(string(c.text(0, row)))
		if found.Zone != nil {
			z = *found.Zone
		}
		instant, ok := z.InstantOn(found.Date, found.SinceMidnight)
		if !ok {
			return 0, types.ErrTimestampRange
		}
		return instant, err
	}), text, text).withVolatility(Stable)
}

// lastPicture is the template of the latest row, which is the second argument.
type lastPicture struct {
	written string
	time    picture.Time
	number  *picture.Number
}

func timePicture(c *Call, row int) picture.Time {
	last := memoOf[lastPicture](c)
	if written := c.text(1, row); last.written != string(written) {
		last.written, last.time = string(written), picture.NewTime(string(written))
	}
	return last.time
}

func timesToChar(c *Call) error {
	z, oid := c.Env.Zone(), c.ArgTypes[0].OID
	isNull := func(row int) bool {
		return len(c.text(1, row)) == 0 || oid != types.IntervalOID && !types.IsFiniteTimestamp(c.Args[0].Words[row])
	}
	err := building(func(dst []byte, c *Call, row int) ([]byte, error) {
		var fields picture.Fields
		switch word := c.Args[0].Words[row]; {
		case isNull(row):
			return dst, nil
		case oid == types.IntervalOID:
			fields = picture.IntervalFields(asInterval.get(c.Args[0], row))
		case oid == types.TimestampOID:
			fields = picture.TimestampFields(word)
		default:
			fields = picture.TimestampFields(z.Local(word))
			fields.Offset, fields.Abbreviation = z.Offset(word), z.Abbreviation(word)
		}
		return timePicture(c, row).Append(dst, &fields)
	})(c)
	for row := range c.Rows {
		if isNull(row) {
			c.Out.SetNull(row)
		}
	}
	return err
}

func numberPicture(c *Call, row int) (_ *picture.Number, err error) {
	last := memoOf[lastPicture](c)
	if written := c.text(1, row); last.number == nil || last.written != string(written) {
		last.written = string(written)
		last.number, err = picture.NewNumber(last.written)
	}
	return last.number, err
}

func textsToNumbers(c *Call) error {
	c.Out.Reset(0)
	for row := range c.Rows {
		p, err := numberPicture(c, row)
		if err != nil {
			return err
		}
		if len(c.text(1, row)) == 0 {
			c.Out.AppendNull()
			continue
		}
		d, err := p.Read(string(c.text(0, row)))
		if err != nil {
			return err
		}
		c.Out.AppendDecimal(d)
	}
	return nil
}

// scientific gives a number with an exponent. An integer is rounded as a float is, and a bigint as a numeric.
func scientific(t types.Type, v *vector.Vector, row, scale int) string {
	switch {
	case t.Class() == types.ClassFloat:
		return strconv.FormatFloat(v.Floats()[row], 'e', scale, 64)
	case t.OID == types.Int4OID:
		return strconv.FormatFloat(float64(v.Words[row]), 'e', scale, 64)
	}
	return v.Decimal(row).Scientific(scale)
}

func appendNumberPicture(dst []byte, c *Call, row int) (_ []byte, err error) {
	p, err := numberPicture(c, row)
	if err != nil {
		return nil, err
	}
	in := c.Args[0]
	if p.Scientific {
		return p.AppendScientific(dst, scientific(c.ArgTypes[0], in, row, p.Scale)), nil
	}
	var d types.Decimal
	switch t := c.ArgTypes[0]; t.Class() {
	case types.ClassFloat:
		if f := in.Floats()[row] * math.Pow10(p.Shift); !math.IsNaN(f) && !infinite(f) {
			return p.Append(dst, floatDigits(f, t, p.Scale)), nil
		}
		return p.Append(dst, string(types.AppendText(nil, t, in.Value(row), types.Zone{}))), nil
	case types.ClassInt:
		d = types.NewDecimal(in.Words[row], 0)
	default:
		d = in.Decimal(row)
	}
	for i := 0; err == nil && i < p.Shift; i++ {
		d, err = d.Mul(types.NewDecimal(10, 0))
	}
	if err == nil {
		d, err = d.Round(p.Scale)
	}
	if err != nil {
		return nil, err
	}
	return p.Append(dst, string(d.Append(nil))), nil
}

// floatDigits gives no more places after the point than the type is sure to preserve.
func floatDigits(f float64, t types.Type, scale int) string {
	sure := 15
	if t.OID == types.Float4OID {
		sure = 6
	}
	whole := len(strconv.FormatFloat(math.Abs(f), 'f', 0, 64))
	return strconv.FormatFloat(f, 'f', max(min(scale, sure-whole), 0), 64)
}
