package function

import (
	"slices"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// This file resolves the calls that do not simply list their arguments.

// ResolveNamed is ResolveFunction for a call whose last arguments have names.
// It also returns the position of each argument's parameter.
func ResolveNamed(name string, args []types.Type, names []string) (*Func, []int, error) {
	// Each candidate stands in with its parameters in the order of the call.
	var candidates []*Func
	for _, f := range overloads[spelling{Named, name}] {
		if places := f.places(len(args), names); places != nil {
			standIn := &Func{ID: f.ID}
			for _, at := range places {
				standIn.Args = append(standIn.Args, f.Args[at])
			}
			candidates = append(candidates, standIn)
		}
	}
	chosen, err := chooseFunction(name, candidates, args)
	if err != nil {
		return nil, nil, err
	}
	f := byID[chosen.ID]
	places, ordered := f.places(len(args), names), slices.Repeat([]types.Type{types.Unknown}, len(f.Args))
	for i, at := range places {
		ordered[at] = args[i]
	}
	f, err = f.instance(ordered)
	return f, places, err
}

// places returns nil unless the arguments fill different parameters, among them all that have no default.
func (f *Func) places(count int, names []string) (places []int) {
	if f.Variadic || count > len(f.Names) {
		return nil
	}
	for at := range count - len(names) {
		places = append(places, at)
	}
	for _, name := range names {
		at := slices.Index(f.Names, name)
		if at < 0 || slices.Contains(places, at) {
			return nil
		}
		places = append(places, at)
	}
	for at := range len(f.Args) - len(f.Defaults) {
		if !slices.Contains(places, at) {
			return nil
		}
	}
	return places
}

// ResolveVariadic is ResolveFunction for a call whose last argument is marked VARIADIC.
func ResolveVariadic(name string, args []types.Type) (*Func, error) {
	var candidates []*Func
	for _, f := range overloads[spelling{Named, name}] {
		if f.Variadic && f.Kernel != nil {
			candidates = append(candidates, spreading(f))
		}
	}
	if candidates == nil {
		return ResolveFunction(name, args)
	}
	f, err := chooseFunction(name, candidates, args)
	if last := len(args) - 1; err == nil && f.Args[last] == Any && !args[last].IsArray() {
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, "VARIADIC argument must be an array")
	} else if err != nil {
		return nil, err
	}
	return f.instance(args)
}

const spreadPrefix = "VARIADIC "

// spreading returns the function that passes the elements of an array to a variadic one.
func spreading(f *Func) *Func {
	spread, last := *f, len(f.Args)-1
	spread.ID, spread.Variadic, spread.Args = spreadPrefix+f.ID, false, slices.Clone(f.Args)
	if f.Args[last] != Any && !isPolymorphic(f.Args[last]) {
		spread.Args[last] = types.ArrayOf(f.Args[last])
	} else {
		spread.Args[last] = Any
	}
	spread.Kernel = eachRow(func(c *Call, row int) error {
		one := Call{Env: c.Env, ArgTypes: slices.Clone(c.ArgTypes[:last]), Result: c.Result, Rows: 1, Out: vector.New(c.Out.Class)}
		for _, arg := range c.Args[:last] {
			view := arg.View(row, row+1)
			one.Args = append(one.Args, &view)
		}
		// Only format takes a NULL array for an empty one.
		isNull := c.Args[last].IsNull(row) && f.Name != "format"
		if !c.Args[last].IsNull(row) {
			a, element := c.Args[last].Array(row), c.ArgTypes[last].Element()
			for i := range a.Len() {
				arg := vector.New(element.Class())
				arg.AppendItem(a.Items, i)
				one.Args, one.ArgTypes, isNull = append(one.Args, arg), append(one.ArgTypes, element), isNull || f.Strict && a.IsNull(i)
			}
		}
		if one.Out.Reset(1); isNull {
			one.Out.SetNull(0)
		} else if err := f.Kernel(&one); err != nil {
			return err
		}
		c.Out.Append(one.Out)
		return nil
	})
	return &spread
}
