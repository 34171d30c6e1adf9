package function

import (
	"math"
	"strconv"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
	"troupe/sql/vector/format"
)

func init() {
	declareIntCasts()
	declareFractionCasts()
	declareStringCasts()
	declareModifierCasts()
	defineRelabel(types.Bool, types.Int4, Explicit)
	defineCast(types.Int4, types.Bool, Explicit, lift1(asInt4, asBool, func(n int64) (bool, error) { return n != 0, nil })).infallible()
	defineCast(types.Date, types.Timestamp, Implicit, datesToTimestamps(timestampOfDate))
	defineComparisonCast(types.Date, types.Timestamp, datesToTimestamps(func(date int64) (int64, error) {
		if micros, err := timestampOfDate(date); err == nil {
			return micros, nil
		}
		return outOfRange(date), nil
	}))
	defineCast(types.Timestamp, types.Date, Assignment,
		lift1(asTimestamp, asDate, func(micros int64) (int64, error) { return dateOfTimestamp(micros), nil })).infallible()
}

// defineCast declares a cast that is allowed from a context on. Its name is like "::int8".
func defineCast(from, to types.Type, context Coercion, kernel Kernel) *Func {
	f := define("::"+to.InternalName(), to, kernel, from)
	casts[conversion{from.OID, to.OID}] = allowedCast{f, context}
	return f
}

func defineRelabel(from, to types.Type, context Coercion) {
	defineCast(from, to, context, keepValues).infallible().Relabels = true
}

// keepValues gives the argument's words the result's type.
func keepValues(c *Call) error {
	if c.Args[0].HasSpans() {
		c.Out.ShareHeap(c.Args[0].Heap)
	}
	return copyWords(c)
}

func declareIntCasts() {
	for i, t := range intTypes {
		for _, wider := range intTypes[i+1:] {
			defineRelabel(t, wider, Implicit)
			defineCast(wider, t, Assignment, func(c *Call) error {
				copy(c.Out.Words, c.Args[0].Words)
				return checkIntResult(c, false)
			})
		}
		// An integer's word is already that of a narrow numeric with scale 0.
		defineCast(t, types.Numeric, Implicit, copyWords).infallible()
		defineCast(types.Numeric, t, Assignment, numericsToInts)
		for _, float := range floatTypes {
			defineCast(t, float, Implicit, intsToFloats).infallible()
			defineCast(float, t, Assignment, floatsToInts)
		}
	}
}

func intsToFloats(c *Call) error {
	out, isReal := c.Out.Floats(), c.Result.OID == types.Float4OID
	for i, n := range c.Args[0].Words[:len(out)] {
		if out[i] = float64(n); isReal {
			out[i] = float64(float32(n))
		}
	}
	return nil
}

func floatsToInts(c *Call) error {
	for i, f := range c.Args[0].Floats() {
		if !(f >= -(1<<63) && f < 1<<63) {
			return intRangeError(c.Result)
		}
		c.Out.Words[i] = int64(math.RoundToEven(f))
	}
	return checkIntResult(c, false)
}

func numericsToInts(c *Call) error {
	in := c.Args[0]
	if !in.Wide && rescaleNarrow(c.Out, in, 0) {
		return checkIntResult(c, false)
	}
	for row := range c.Rows {
		d := in.Decimal(row)
		n, fits := d.Int64()
		switch {
		case d.IsNaN():
			return sqlerr.New(sqlerr.FeatureNotSupported, "cannot convert NaN to %s", c.Result)
		case !d.IsFinite():
			return sqlerr.New(sqlerr.FeatureNotSupported, "cannot convert infinity to %s", c.Result)
		case !fits:
			return intRangeError(c.Result)
		}
		c.Out.Words[row] = n
	}
	return checkIntResult(c, false)
}

func declareFractionCasts() {
	defineRelabel(types.Float4, types.Float8, Implicit)
	defineCast(types.Float8, types.Float4, Assignment, lift1(asFloat8, asFloat(types.Float4), func(f float64) (float64, error) {
		return checkedFloat(float64(float32(f)), infinite(f), f == 0)
	}))
	// These are the digits that each float type is sure to preserve.
	for t, digits := range map[types.Type]int{types.Float4: 6, types.Float8: 15} {
		defineCast(t, types.Numeric, Assignment, lift1(asFloat(t), asNumeric, func(f float64) (types.Decimal, error) {
			return types.DecimalOfFloat(f, digits), nil
		})).infallible()
		defineCast(types.Numeric, t, Implicit, lift1(asNumeric, asFloat(t), func(d types.Decimal) (float64, error) {
			if f := d.Float64(); t == types.Float8 && f != 0 && !infinite(f) || d.IsZero() {
				return f, nil
			}
			// The text gives the error of a number out of range, and rounds a real once rather than twice.
			var buffer [48]byte
			value, err := types.Parse(t, d.Append(buffer[:0]))
			return value.Float(), err
		}))
	}
}

func declareStringCasts() {
	defineRelabel(types.Text, types.Varchar, Implicit)
	defineRelabel(types.Varchar, types.Text, Implicit)
	for _, t := range []types.Type{types.Text, types.Varchar} {
		defineCast(t, types.Char, Implicit, keepValues).infallible()
		defineCast(types.Char, t, Implicit, slicing(func(text []byte, _ *Call, _ int) (int, int) {
			return 0, len(vector.TrimPadding(text))
		})).infallible()
	}
	for _, t := range nonStringTypes {
		for _, s := range stringTypes {
			written := defineCast(t, s, Assignment, building(func(dst []byte, c *Call, row int) ([]byte, error) {
				return argumentWriters(c, textCaster)[0](dst, c.Args[0], row), nil
			}))
			// The text of a numeric, say, can be so long that a batch of them is refused.
			written.NeverFails = t.Size() > 0
			read := defineCast(s, t, Explicit, readTexts(t))
			if t.OutputNeedsSession() {
				written.Volatility = Stable
			}
			if t.InputNeedsSession() {
				read.Volatility = Stable
			}
		}
	}
}

func readTexts(t types.Type) Kernel {
	return func(c *Call) (err error) {
		read := format.TextReader(t, c.Env.Clock())
		c.Out.Reset(0)
		for row := 0; err == nil && row < c.Rows; row++ {
			err = read(c.Out, c.text(0, row))
		}
		return err
	}
}

// rowWriter appends the text of a row.
type rowWriter = func(dst []byte, v *vector.Vector, row int) []byte

func outputWriter(t types.Type, z types.Zone) rowWriter { return format.Writer(t, false, z) }

// textCaster returns the text that a cast gives, which differs from the output form for some types.
func textCaster(t types.Type, z types.Zone) rowWriter {
	switch t.OID {
	case types.BoolOID:
		return func(dst []byte, v *vector.Vector, row int) []byte { return strconv.AppendBool(dst, v.Words[row] != 0) }
	case types.InetOID:
		return appendNetworkInFull
	case types.CharOID:
		return func(dst []byte, v *vector.Vector, row int) []byte {
			return append(dst, vector.TrimPadding(v.Bytes(row))...)
		}
	}
	return outputWriter(t, z)
}

// defineModifierCast declares the cast of a type to itself, for explicit use or not or both.
func defineModifierCast(name string, t types.Type, kernel Kernel, explicit ...bool) *Func {
	f := define("::"+t.InternalName()+name, t, kernel, t)
	for _, use := range explicit {
		modifierCasts[modifierUse{t.OID, use}] = f
	}
	return f
}

func declareModifierCasts() {
	defineModifierCast("", types.Numeric, narrowOr(fitNarrow, perRow(asNumeric, func(c *Call, row int) (types.Decimal, error) {
		return c.Result.FitDecimal(c.Args[0].Decimal(row))
	})), false, true)
	for _, t := range []types.Type{types.Timestamp, types.Timestamptz} {
		defineModifierCast("", t, perRow(asTimestamp, func(c *Call, row int) (int64, error) {
			return c.Result.FitTimestamp(c.Args[0].Words[row]), nil
		}), false, true).infallible()
	}
	defineModifierCast("", types.Interval, perRow(asInterval, func(c *Call, row int) (types.Duration, error) {
		return c.Result.FitDuration(asInterval.get(c.Args[0], row))
	}), false, true)
	for _, t := range []types.Type{types.Varchar, types.Char} {
		for name, mayCut := range map[string]bool{"": true, " uncut": false} {
			defineModifierCast(name, t, building(func(dst []byte, c *Call, row int) ([]byte, error) {
				return c.Result.AppendFitted(dst, c.text(0, row), mayCut)
			}), mayCut)
		}
	}
}

func fitNarrow(c *Call) bool {
	precision, scale := c.Result.NumericBounds()
	if c.Result.Mod == types.NoMod || !rescaleNarrow(c.Out, c.Args[0], scale) {
		return false
	}
	if precision > types.MaxNarrowDigits {
		return true
	}
	limit := types.Pow10(precision)
	for _, word := range c.Out.Words {
		if word >= limit || word <= -limit {
			return false
		}
	}
	return true
}
