package function

import (
	"bytes"
	"math"
	"regexp"
	"strconv"

	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file has the functions that build the text of SQL.

func init() {
	text := types.Text
	define("quote_ident", text, building(func(dst []byte, c *Call, row int) ([]byte, error) {
		return append(dst, parse.QuoteIdentifier(string(c.text(0, row)))...), nil
	}), text)
	quote := building(func(dst []byte, c *Call, row int) ([]byte, error) {
		if c.Args[0].IsNull(row) {
			return append(dst, "NULL"...), nil
		}
		return appendQuoted(dst, argumentWriters(c, textCaster)[0](nil, c.Args[0], row)), nil
	})
	for t, volatility := range map[types.Type]Volatility{text: Immutable, Any: Stable} {
		define("quote_literal", text, quote, t).withVolatility(volatility)
		define("quote_nullable", text, quote, t).withVolatility(volatility).Strict = false
	}
	format := nullIfFirstIs(building(appendFormatted))
	register(Func{Name: "format", Args: []types.Type{text}, Result: text, Volatility: Stable, Kernel: format})
	register(Func{Name: "format", Args: []types.Type{text, Any}, Variadic: true, Result: text, Volatility: Stable, Kernel: format})
}

func appendQuoted(dst, text []byte) []byte {
	if bytes.IndexByte(text, '\\') >= 0 {
		dst = append(dst, 'E')
	}
	dst = append(dst, '\'')
	for _, c := range text {
		if dst = append(dst, c); c == '\'' || c == '\\' {
			dst = append(dst, c)
		}
	}
	return append(dst, '\'')
}

// formatSpecifier is what follows a %: a position, flags, a width or a star and its position, and a type.
var formatSpecifier = regexp.MustCompile(`^(?s)(?:(\d+)\$)?(-*)(?:(\d+)|(\*)(?:(\d+)\$)?)?(.?)`)

// formatter is one row's call of format.
type formatter struct {
	*Call
	row, lastArg int
}

func appendFormatted(dst []byte, c *Call, row int) (_ []byte, err error) {
	f := formatter{Call: c, row: row}
	for rest := c.text(0, row); err == nil; {
		before, after, found := bytes.Cut(rest, []byte("%"))
		if dst = append(dst, before...); !found {
			return dst, nil
		}
		if bytes.HasPrefix(after, []byte("%")) {
			dst, rest = append(dst, '%'), after[1:]
			continue
		}
		parts := formatSpecifier.FindSubmatch(after)
		rest = after[len(parts[0]):]
		dst, err = f.appendField(dst, parts)
	}
	return nil, err
}

var errFormatNumber = sqlerr.New(sqlerr.NumericValueOutOfRange, "number is out of range")

// argument returns the text of the argument at a position or, with none, of the next.
func (f *formatter) argument(position []byte) (text []byte, isNull bool, err error) {
	if f.lastArg++; position != nil {
		n, err := strconv.ParseInt(string(position), 10, 32)
		if f.lastArg = int(n); err != nil {
			return nil, false, errFormatNumber
		}
	}
	switch {
	case f.lastArg == 0:
		return nil, false, sqlerr.New(sqlerr.InvalidParameterValue, "format specifies argument 0, but arguments are numbered from 1")
	case f.lastArg >= len(f.Args):
		return nil, false, sqlerr.New(sqlerr.InvalidParameterValue, "too few arguments for format()")
	case f.Args[f.lastArg].IsNull(f.row):
		return nil, true, nil
	}
	return argumentWriters(f.Call, outputWriter)[f.lastArg](nil, f.Args[f.lastArg], f.row), false, nil
}

func (f *formatter) width(digits, star, position []byte) (_ int, err error) {
	if star != nil {
		if digits, _, err = f.argument(position); err != nil {
			return 0, err
		}
	}
	if digits == nil {
		return 0, nil
	}
	n, err := types.Parse(types.Int4, digits)
	if n.Word == math.MinInt32 || err != nil && star == nil {
		return 0, errFormatNumber
	}
	return int(n.Word), err
}

func (f *formatter) appendField(dst []byte, parts [][]byte) ([]byte, error) {
	const hint = `For a single "%%" use "%%%%".`
	kind := string(parts[6])
	if kind == "" {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "unterminated format() type specifier").WithHint(hint)
	} else if kind != "s" && kind != "I" && kind != "L" {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, `unrecognized format() type specifier "%s"`, kind).WithHint(hint)
	}
	width, err := f.width(parts[3], parts[4], parts[5])
	if err != nil {
		return nil, err
	}
	text, isNull, err := f.argument(parts[1])
	switch {
	case err != nil:
		return nil, err
	case kind == "I" && isNull:
		return nil, sqlerr.New(sqlerr.NullValueNotAllowed, "null values cannot be formatted as an SQL identifier")
	case kind == "I":
		text = []byte(parse.QuoteIdentifier(string(text)))
	case kind == "L" && isNull:
		text = []byte("NULL")
	case kind == "L":
		text = appendQuoted(nil, text)
	}
	padding := max(width, -width) - countCharacters(text)
	if width < 0 || len(parts[2]) > 0 {
		return f.appendRepeated(append(dst, text...), []byte(" "), padding)
	}
	dst, err = f.appendRepeated(dst, []byte(" "), padding)
	return append(dst, text...), err
}
