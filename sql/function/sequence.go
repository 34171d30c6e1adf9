package function

import (
	"bytes"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// Sequences is a session's access to sequences. Names are as SQL writes them, with any quotes.
type Sequences interface {
	// Next fills values with a sequence's next ones.
	Next(name string, values []int64) error
	// Current returns the value that the session last had from a sequence, and Last that from any.
	Current(name string) (int64, error)
	Last() (int64, error)
	Set(name string, value int64, called bool) error
	// OwnedBy returns the name of a column's sequence, or "" if it has none.
	OwnedBy(table, column string) (string, error)
}

func init() {
	defineOnSequences("nextval", types.Int8, nextValues, types.Text)
	defineOnSequences("currval", types.Int8, perRow(asInt8, func(c *Call, row int) (int64, error) {
		return c.Env.Sequences.Current(string(c.text(0, row)))
	}), types.Text)
	defineOnSequences("lastval", types.Int8, perRow(asInt8, func(c *Call, _ int) (int64, error) { return c.Env.Sequences.Last() }))
	set := perRow(asInt8, func(c *Call, row int) (int64, error) {
		value := c.Args[1].Words[row]
		return value, c.Env.Sequences.Set(string(c.text(0, row)), value, len(c.Args) == 2 || asBool.get(c.Args[2], row))
	})
	defineOnSequences("setval", types.Int8, set, types.Text, types.Int8)
	defineOnSequences("setval", types.Int8, set, types.Text, types.Int8, types.Bool)
	defineOnSequences("pg_get_serial_sequence", types.Text, ownedSequences, types.Text, types.Text).withVolatility(Stable)
}

func defineOnSequences(name string, result types.Type, kernel Kernel, args ...types.Type) *Func {
	f := define(name, result, func(c *Call) error {
		if c.Env.Sequences == nil {
			return sqlerr.Unsupported("%s in this place", name)
		}
		return kernel(c)
	}, args...)
	f.Volatility, f.OnCoordinator = Volatile, true
	return f
}

// nextValues asks once for each run of rows that name the same sequence.
func nextValues(c *Call) error {
	for from, to := 0, 0; from < c.Rows; from = to {
		name := c.text(0, from)
		for to < c.Rows && bytes.Equal(c.text(0, to), name) {
			to++
		}
		if err := c.Env.Sequences.Next(string(name), c.Out.Words[from:to]); err != nil {
			return err
		}
	}
	return nil
}

func ownedSequences(c *Call) error {
	for row := range c.Rows {
		switch name, err := c.Env.Sequences.OwnedBy(string(c.text(0, row)), string(c.text(1, row))); {
		case err != nil:
			return err
		case name == "":
			c.Out.SetNull(row)
		default:
			c.Out.SetBytes(row, []byte(name))
		}
	}
	return nil
}
