package sysview

import (
	"context"
	"strings"

	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file has the shorthand for declaring the catalogs' functions. A signature reads "name(oid, bool) text", with the types' internal names.

// compute gives a function's result for one row. A regclass arrives as its oid.
type compute func(r *Reader, args values) (types.Value, error)

func (v values) isTrue(i int) bool { return i < len(v) && v[i].Word != 0 }

func readSignature(signature string) (f function.Func, result string) {
	name, rest, _ := strings.Cut(signature, "(")
	args, result, _ := strings.Cut(rest, ") ")
	f = function.Func{Name: name, Strict: true, Volatility: function.Stable, OnCoordinator: true}
	for arg := range strings.FieldsSeq(strings.ReplaceAll(args, ",", "")) {
		f.Args = append(f.Args, must(types.Lookup(arg, nil)))
	}
	return f, result
}

func readerOf(env *function.Env, name string) (*Reader, error) {
	if env != nil && env.Objects != nil {
		return env.Objects.(*Reader), nil
	}
	return nil, sqlerr.Unsupported("%s in this place", name)
}

func scalar(signature string, run compute) function.Func {
	return scalarIn(signature, func(_ *function.Env, r *Reader, args values) (types.Value, error) { return run(r, args) })
}

func scalarIn(signature string, run func(*function.Env, *Reader, values) (types.Value, error)) function.Func {
	f, result := readSignature(signature)
	f.Result = must(types.Lookup(result, nil))
	f.Kernel = func(c *function.Call) error {
		r, err := readerOf(c.Env, f.Name)
		args := make(values, len(c.Args))
		c.Out.Reset(0)
		for row := 0; row < c.Rows && err == nil; row++ {
			for i, arg := range c.Args {
				if args[i] = arg.Value(row); f.Args[i] == types.Regclass {
					id, _ := types.SplitReference([]byte(args[i].Bytes))
					args[i] = number(id)
				}
			}
			var value types.Value
			if value, err = run(c.Env, r, args); err == nil {
				c.Out.AppendValue(value)
			}
		}
		return err
	}
	return f
}

// declare declares a strict function.
func declare(signature string, run compute) { function.Declare(scalar(signature, run)) }

// declareWaiting declares a strict function that asks the cluster, or acts on it.
func declareWaiting(signature string, run func(context.Context, *Reader, values) (types.Value, error)) {
	f := scalarIn(signature, func(env *function.Env, r *Reader, args values) (value types.Value, err error) {
		err = waitIn(env, func(ctx context.Context) error {
			value, err = run(ctx, r, args)
			return err
		})
		return value, err
	})
	f.Volatility = function.Volatile
	function.Declare(f)
}

// waitIn frees the worker during a call, if the function runs in a query.
func waitIn(env *function.Env, call func(context.Context) error) error {
	if env.Block == nil {
		return call(context.Background())
	}
	return env.Block(call)
}

// declareLax declares one that is also called with NULLs.
func declareLax(signature string, run compute) {
	f := scalar(signature, run)
	f.Strict = false
	function.Declare(f)
}

// ofObject declares a function that is NULL unless its first argument is the oid of a wanted object.
func ofObject(signature string, wanted func(*catalog.Object) bool, run func(r *Reader, o *catalog.Object, args values) types.Value) {
	declare(signature, func(r *Reader, args values) (types.Value, error) {
		if o := r.object(args[0].Word); o != nil && wanted(o) {
			return run(r, o, args), nil
		}
		return types.Null, nil
	})
}

// declareRows declares a set-returning function. Its result is a list of name:type.
func declareRows(signature string, run func(*Reader, *function.Series) error) {
	f, result := readSignature(signature)
	var columns []types.Field
	for column := range strings.FieldsSeq(result) {
		name, t, _ := strings.Cut(column, ":")
		columns = append(columns, types.Field{Name: name, Type: must(types.Lookup(t, nil))})
	}
	f.Result = types.RecordOf(columns...)
	f.Rows = func(s *function.Series) error {
		r, err := readerOf(s.Env, f.Name)
		if err != nil {
			return err
		}
		return run(r, s)
	}
	function.Declare(f)
}
