package function

import (
	"bytes"
	"slices"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

var errNegativeLength = sqlerr.New(sqlerr.SubstringError, "negative substring length not allowed")

func init() {
	text, int4 := types.Text, types.Int4
	define("substring", text, slicing(substringToEnd), text, int4).infallible().alias("substr")
	define("substring", text, substringOfLength, text, int4, int4).alias("substr")
	define("left", text, slicing(func(s []byte, c *Call, row int) (int, int) {
		n := c.integer(1, row)
		if n < 0 {
			n += countCharacters(s)
		}
		return 0, prefixBytes(s, n)
	}), text, int4).infallible()
	define("right", text, slicing(func(s []byte, c *Call, row int) (int, int) {
		skipped := -c.integer(1, row)
		if skipped <= 0 {
			skipped += countCharacters(s)
		}
		return prefixBytes(s, skipped), len(s)
	}), text, int4).infallible()
	define("split_part", text, refusing(func(n int64) bool { return n == 0 },
		sqlerr.New(sqlerr.InvalidParameterValue, "field position must not be zero"), slicing(fieldBounds)), text, text, int4)
	for name, kernel := range map[string]Kernel{"btrim": trimming(true, true), "ltrim": trimming(true, false), "rtrim": trimming(false, true)} {
		define(name, text, kernel, text).infallible()
		define(name, text, kernel, text, text).infallible()
	}
}

// refusing checks a call's last argument, an integer, before it runs a kernel.
func refusing(isBad func(int64) bool, err error, kernel Kernel) Kernel {
	return func(c *Call) error {
		last := c.Args[len(c.Args)-1]
		words := last.Words
		if last.Const {
			words = words[:1]
		}
		if slices.ContainsFunc(words, isBad) {
			return err
		}
		return kernel(c)
	}
}

// prefixBytes returns the size of the first n characters, for any n.
func prefixBytes(s []byte, n int) int {
	if n <= 0 {
		return 0
	}
	offset, _ := types.CharacterOffset(s, n)
	return offset
}

func substringToEnd(s []byte, c *Call, row int) (from, to int) {
	return prefixBytes(s, c.integer(1, row)-1), len(s)
}

var substringOfLength = refusing(func(length int64) bool { return length < 0 }, errNegativeLength, slicing(substringBounds))

func substringBounds(s []byte, c *Call, row int) (from, to int) {
	skipped, length := c.integer(1, row)-1, c.integer(2, row)
	from = prefixBytes(s, skipped)
	return from, from + prefixBytes(s[from:], length+min(skipped, 0))
}

func fieldBounds(s []byte, c *Call, row int) (from, to int) {
	delimiter, n := c.text(1, row), c.integer(2, row)
	if len(delimiter) == 0 {
		if n == 1 || n == -1 {
			return 0, len(s)
		}
		return 0, 0
	}
	if n < 0 {
		n += bytes.Count(s, delimiter) + 2
	}
	for found := true; found && n > 0; n-- {
		var field []byte
		if field, _, found = bytes.Cut(s[from:], delimiter); n == 1 {
			return from, from + len(field)
		}
		from += len(field) + len(delimiter)
	}
	return 0, 0
}

func trimming(atStart, atEnd bool) Kernel {
	return slicing(func(s []byte, c *Call, row int) (from, to int) {
		unwanted := " "
		if len(c.Args) > 1 {
			unwanted = string(c.text(1, row))
		}
		if atEnd {
			s = bytes.TrimRight(s, unwanted)
		}
		if atStart {
			from = len(s) - len(bytes.TrimLeft(s, unwanted))
		}
		return from, len(s)
	})
}
