package function

import (
	"errors"
	"math"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// This file has the shorthand for declaring builtins. A cheap, common one owns its loop and is
// passed to define as a Kernel; the rest are plain Go functions that define1 and its kin lift.

// define declares a strict, immutable function, or an operator if its name is not a word.
func define(name string, result types.Type, kernel Kernel, args ...types.Type) *Func {
	return register(Func{Name: name, Syntax: syntaxOf(name), Args: args, Result: result, Strict: true, Kernel: kernel})
}

func syntaxOf(name string) Syntax {
	switch {
	case name[0] == ':':
		return Cast
	case name[0] < 'a' || name[0] > 'z':
		return Operator
	}
	return Named
}

// infallible sets NeverFails.
func (f *Func) infallible() *Func {
	f.NeverFails = true
	return f
}

func (f *Func) withVolatility(v Volatility) *Func {
	f.Volatility = v
	return f
}

// named lets arguments be given by name.
func (f *Func) named(names ...string) *Func {
	f.Names = names
	return f
}

// withDefaults lets the last arguments be left out.
func (f *Func) withDefaults(values ...types.Value) *Func {
	f.Defaults = values
	return f
}

// alias declares f again under other names.
func (f *Func) alias(names ...string) {
	for _, name := range names {
		other := *f
		other.Name, other.Syntax = name, syntaxOf(name)
		register(other)
	}
}

// goType says how the rows of a SQL type are read and appended as Go values.
type goType[T any] struct {
	types.Type
	get func(v *vector.Vector, row int) T
	add func(v *vector.Vector, value T)
}

func asWord(t types.Type) goType[int64] {
	return goType[int64]{t, func(v *vector.Vector, row int) int64 { return v.Words[row] }, (*vector.Vector).AppendWord}
}

func asFloat(t types.Type) goType[float64] {
	return goType[float64]{t,
		func(v *vector.Vector, row int) float64 { return v.Floats()[row] },
		func(v *vector.Vector, f float64) { v.AppendWord(int64(math.Float64bits(f))) }}
}

func asBytes(t types.Type) goType[[]byte] {
	return goType[[]byte]{t, (*vector.Vector).Bytes, (*vector.Vector).AppendBytes}
}

// asEncoded is the goType of values that are held as an encoding.
func asEncoded[T any](t types.Type, decode func([]byte) T, encode func(dst []byte, value T) []byte) goType[T] {
	return goType[T]{t,
		func(v *vector.Vector, row int) T { return decode(v.Bytes(row)) },
		func(v *vector.Vector, value T) {
			start := len(v.Heap)
			v.Heap = encode(v.Heap, value)
			v.AppendWord(vector.Span(start, len(v.Heap)-start))
		}}
}

var (
	asInt4      = asWord(types.Int4)
	asInt8      = asWord(types.Int8)
	asDate      = asWord(types.Date)
	asTimestamp = asWord(types.Timestamp)
	asInstant   = asWord(types.Timestamptz)
	asFloat8    = asFloat(types.Float8)
	asText      = asBytes(types.Text)
	asNumeric   = goType[types.Decimal]{types.Numeric, (*vector.Vector).Decimal, (*vector.Vector).AppendDecimal}
	asBool      = goType[bool]{types.Bool,
		func(v *vector.Vector, row int) bool { return v.Words[row] != 0 },
		func(v *vector.Vector, b bool) { v.AppendWord(types.BoolValue(b).Word) }}
	asInterval = asEncoded(types.Interval, types.DecodeDuration, func(dst []byte, d types.Duration) []byte { return d.Encode(dst) })
)

// perRow returns the kernel that computes each row in turn.
func perRow[R any](result goType[R], compute func(c *Call, row int) (R, error)) Kernel {
	return func(c *Call) error {
		c.Out.Reset(0)
		for row := range c.Rows {
			value, err := compute(c, row)
			if err != nil {
				return err
			}
			result.add(c.Out, value)
			if err := c.checkRoom(c.Out.Heap, 0); err != nil {
				return err
			}
			if err := c.poll(row); err != nil {
				return err
			}
		}
		return nil
	}
}

// poll notices a cancelled statement every so many rows, since one row of a huge value can take a while.
func (c *Call) poll(row int) error {
	const rowsPerPoll = 256
	if row%rowsPerPoll != rowsPerPoll-1 {
		return nil
	}
	return c.Env.CheckCancelled()
}

func lift1[A, R any](a goType[A], result goType[R], f func(A) (R, error)) Kernel {
	return perRow(result, func(c *Call, row int) (R, error) { return f(a.get(c.Args[0], row)) })
}

func lift2[A, B, R any](a goType[A], b goType[B], result goType[R], f func(A, B) (R, error)) Kernel {
	return perRow(result, func(c *Call, row int) (R, error) { return f(a.get(c.Args[0], row), b.get(c.Args[1], row)) })
}

func define1[A, R any](name string, a goType[A], result goType[R], f func(A) (R, error)) *Func {
	return define(name, result.Type, lift1(a, result, f), a.Type)
}

func define2[A, B, R any](name string, a goType[A], b goType[B], result goType[R], f func(A, B) (R, error)) *Func {
	return define(name, result.Type, lift2(a, b, result, f), a.Type, b.Type)
}

// defineSafe1 is define1 for a function that cannot fail.
func defineSafe1[A, R any](name string, a goType[A], result goType[R], f func(A) R) *Func {
	return define1(name, a, result, func(x A) (R, error) { return f(x), nil }).infallible()
}

// defineSafe2 is define2 for a function that cannot fail.
func defineSafe2[A, B, R any](name string, a goType[A], b goType[B], result goType[R], f func(A, B) R) *Func {
	return define2(name, a, b, result, func(x A, y B) (R, error) { return f(x, y), nil }).infallible()
}

// defineCommutative declares an operator on two different types, in both orders.
func defineCommutative[A, B, R any](name string, a goType[A], b goType[B], result goType[R], f func(A, B) (R, error)) {
	define2(name, a, b, result, f)
	define2(name, b, a, result, func(y B, x A) (R, error) { return f(x, y) })
}

// ErrBatchTooLarge asks the caller of a kernel to try again with fewer rows.
var ErrBatchTooLarge = errors.New("the values for one batch are too large")

var errStringTooLong = sqlerr.New(sqlerr.ProgramLimitExceeded, "requested length too large")

// checkRoom refuses to let a builder add so many bytes to dst.
func (c *Call) checkRoom(dst []byte, more int) error {
	switch size := len(dst) + more; {
	case size > c.Room && c.Room > 0:
		return ErrBatchTooLarge
	case size > vector.MaxValueBytes:
		return errStringTooLong
	}
	return nil
}

// building returns the kernel of a function that appends each row's string to dst.
// A builder that can multiply the size of its arguments must call checkRoom first.
func building(build func(dst []byte, c *Call, row int) ([]byte, error)) Kernel {
	return func(c *Call) error {
		for row := range c.Rows {
			start := len(c.Out.Heap)
			heap, err := build(c.Out.Heap, c, row)
			if err != nil {
				return err
			}
			if err := c.checkRoom(heap, 0); err != nil {
				return err
			}
			c.Out.Heap, c.Out.Words[row] = heap, vector.Span(start, len(heap)-start)
			if err := c.poll(row); err != nil {
				return err
			}
		}
		return nil
	}
}

// slicing returns the kernel of a function that gives bytes [from, to) of its first argument, without a copy.
func slicing(choose func(text []byte, c *Call, row int) (from, to int)) Kernel {
	return func(c *Call) error {
		in := c.Args[0]
		c.Out.ShareHeap(in.Heap)
		for row, word := range in.Words {
			offset, length := vector.SpanBounds(word)
			from, to := choose(in.Heap[offset:offset+length], c, row)
			c.Out.Words[row] = vector.Span(offset+from, to-from)
		}
		return nil
	}
}

func (c *Call) text(arg, row int) []byte { return c.Args[arg].Bytes(row) }

func (c *Call) integer(arg, row int) int { return int(c.Args[arg].Words[row]) }

// memoOf returns the kernel's state, which starts as a zero T.
func memoOf[T any](c *Call) *T {
	if c.Memo == nil {
		c.Memo = new(T)
	}
	return c.Memo.(*T)
}
