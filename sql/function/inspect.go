package function

import (
	"regexp"
	"slices"
	"strings"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file has the functions that describe inputs and sizes.

// ValidInput takes a text, and a value of the type as which to read it. It is what pg_input_is_valid is bound to.
var ValidInput = defineConstruct("VALID INPUT", false, eachRow(func(c *Call, row int) error {
	if c.Args[0].IsNull(row) {
		return c.addNull()
	}
	_, err := c.Env.Clock().Parse(c.ArgTypes[1], c.text(0, row))
	if sqlerr.Is(err, sqlerr.StatementTooComplex) {
		return err
	}
	c.Out.AppendWord(oneIf(err == nil))
	return nil
})).withVolatility(Stable)

func init() {
	register(Func{Name: "pg_input_is_valid", Args: []types.Type{types.Text, types.Text}, Result: types.Bool, Strict: true, Volatility: Stable,
		Kernel: func(*Call) error {
			return sqlerr.Unsupported("pg_input_is_valid with a type name that is not a constant")
		}})
	define1("pg_size_pretty", asWord(types.Int8), asText, func(n int64) ([]byte, error) { return prettySize(types.NewDecimal(n, 0)) })
	define1("pg_size_pretty", asNumeric, asText, prettySize)
	define1("pg_size_bytes", asText, asWord(types.Int8), sizeInBytes)
}

var sizeUnits = []string{"bytes", "kB", "MB", "GB", "TB", "PB"}

// prettySize takes the smallest unit of which there are fewer than 10,240, and rounds half away from zero.
func prettySize(bytes types.Decimal) ([]byte, error) {
	size, unit := bytes, 0
	for ; unit < len(sizeUnits)-1 && size.Abs().Cmp(types.NewDecimal(10240, 0)) >= 0; unit++ {
		half := types.NewDecimal(int64(bytes.Sign())*512<<(10*unit), 0)
		rounded, err := bytes.Add(half)
		if err == nil {
			size, err = rounded.DivTrunc(types.NewDecimal(1024<<(10*unit), 0))
		}
		if err != nil {
			return nil, err
		}
	}
	return append(append(size.Append(nil), ' '), sizeUnits[unit]...), nil
}

var writtenSize = regexp.MustCompile(`(?s)^\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(.*?)\s*$`)

func sizeInBytes(text []byte) (int64, error) {
	invalid := sqlerr.New(sqlerr.InvalidParameterValue, `invalid size: "%s"`, text)
	parts := writtenSize.FindStringSubmatch(string(text))
	if parts == nil {
		return 0, invalid
	}
	unit := slices.IndexFunc(sizeUnits, func(name string) bool { return strings.EqualFold(name, parts[2]) })
	if parts[2] == "" || strings.EqualFold(parts[2], "B") {
		unit = 0
	} else if unit < 0 {
		return 0, invalid.WithHint(`Valid units are "bytes", "B", "kB", "MB", "GB", "TB", and "PB".`)
	}
	size, err := types.ParseDecimal(parts[1])
	if err == nil {
		size, err = size.Mul(types.NewDecimal(1<<(10*unit), 0))
	}
	n, fits := size.Int64()
	if err == nil && !fits {
		return 0, intRangeError(types.Int8)
	}
	return n, err
}
