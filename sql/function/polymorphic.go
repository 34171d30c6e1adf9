package function

import (
	"slices"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// The pseudo-types of parameters and results. types.Record, as a parameter, takes any record.
var (
	// Any takes an argument of any type, even Unknown, without a cast.
	Any = types.Of(2276)
	// These stand for one type, or its array, throughout a call.
	AnyElement, AnyArray, AnyNonArray, AnyEnum = types.Of(2283), types.Of(2277), types.Of(2776), types.Of(3500)
	// These stand for the common type of their arguments, or its array.
	AnyCompatible, AnyCompatibleArray = types.Of(5077), types.Of(5078)
)

var pseudoTypeNames = map[types.OID]string{
	Any.OID: "any", AnyElement.OID: "anyelement", AnyArray.OID: "anyarray", AnyNonArray.OID: "anynonarray", AnyEnum.OID: "anyenum",
	AnyCompatible.OID: "anycompatible", AnyCompatibleArray.OID: "anycompatiblearray",
}

func isPolymorphic(t types.Type) bool {
	switch t.OID {
	case AnyElement.OID, AnyArray.OID, AnyNonArray.OID, AnyEnum.OID, AnyCompatible.OID, AnyCompatibleArray.OID:
		return true
	}
	return t == types.Record
}

// admits reports whether a parameter is a pseudo-type that takes an argument of a known type.
func admits(parameter, arg types.Type) bool {
	switch parameter.OID {
	case Any.OID, AnyElement.OID, AnyCompatible.OID:
		return true
	case AnyArray.OID, AnyCompatibleArray.OID:
		return arg.IsArray()
	case AnyNonArray.OID:
		return !arg.IsArray()
	case AnyEnum.OID:
		return arg.IsEnum()
	}
	return parameter.OID == types.RecordOID && arg.IsRecord()
}

// deduction is what the pseudo-types stand for in one call. Each is Unknown if no argument says.
type deduction struct{ element, compatible types.Type }

// deduce also reports whether the arguments agree with each other.
func (f *Func) deduce(args []types.Type) (d deduction, agree bool) {
	d = deduction{types.Unknown, types.Text}
	var compatible []types.Type
	for i, arg := range args {
		parameter := f.parameter(i)
		if !isPolymorphic(parameter) || parameter == types.Record || arg == types.Unknown {
			continue
		}
		if arg = arg.Underlying().Base(); parameter == AnyArray || parameter == AnyCompatibleArray {
			arg = arg.Element()
		}
		switch {
		case parameter == AnyCompatible || parameter == AnyCompatibleArray:
			compatible = append(compatible, arg)
		case d.element == types.Unknown:
			d.element = arg
		case d.element.OID != arg.OID:
			return d, false
		}
	}
	if compatible != nil {
		var err error
		if d.compatible, err = CommonType("", compatible); err != nil ||
			slices.ContainsFunc(compatible, func(t types.Type) bool { return !convertsImplicitly(t, d.compatible) }) {
			return d, false
		}
	}
	return d, d.element != types.Unknown || !slices.Contains(f.Args, AnyEnum)
}

func (d deduction) actual(t types.Type) (types.Type, error) {
	of := d.element
	if t == AnyCompatible || t == AnyCompatibleArray {
		of = d.compatible
	}
	switch {
	case !isPolymorphic(t) || t == types.Record:
		return t, nil
	case of == types.Unknown:
		return t, sqlerr.New(sqlerr.DatatypeMismatch, "could not determine polymorphic type because input has type unknown")
	case t != AnyArray && t != AnyCompatibleArray:
		return of, nil
	case of.IsArray():
		return t, sqlerr.New(sqlerr.UndefinedObject, "could not find array type for data type %s", of)
	}
	return types.ArrayOf(of), nil
}

// instance returns f with the types that its pseudo-types stand for, given arguments that it accepts.
func (f *Func) instance(args []types.Type) (_ *Func, err error) {
	if !slices.ContainsFunc(f.Args, isPolymorphic) {
		return f, nil
	}
	own := *f
	own.Args = make([]types.Type, max(len(args), len(f.Args)))
	d, _ := f.deduce(args)
	for i := range own.Args {
		if own.Args[i], err = d.actual(f.parameter(i)); own.Args[i] == types.Record && i < len(args) {
			own.Args[i], err = f.recordParameter(args, i)
		}
		if err == nil && f.Compares {
			err = own.Args[i].CheckOrdered("an equality")
		}
		if err != nil {
			return nil, err
		}
	}
	if own.Result, err = d.actual(f.Result); f.Compares && f.Result == types.Record {
		own.Result = own.Args[0]
	}
	return &own, err
}

// recordParameter returns the type in which a record is passed. Records that are compared must have like fields.
func (f *Func) recordParameter(args []types.Type, at int) (types.Type, error) {
	if !f.Compares && args[at] == types.Unknown {
		return types.Record, nil
	} else if !f.Compares {
		return args[at].Underlying(), nil
	}
	common := types.Record
	for _, arg := range args {
		if arg = arg.Underlying(); arg == types.Unknown || arg == types.Record || arg == common {
			continue
		} else if common == types.Record {
			common = arg
			continue
		}
		if len(arg.Fields()) != len(common.Fields()) {
			return common, sqlerr.New(sqlerr.DatatypeMismatch, "cannot compare record types with different numbers of columns")
		}
		for i, field := range arg.Fields() {
			if a, b := common.Fields()[i].Type, field.Type; a.OID != b.OID && a != types.Unknown && b != types.Unknown {
				return common, sqlerr.New(sqlerr.DatatypeMismatch, "cannot compare dissimilar column types %s and %s at record column %d", a.Base(), b.Base(), i+1)
			}
		}
		var err error
		if common, err = commonRecord("a comparison", common, arg); err != nil {
			return common, err
		}
	}
	return common, nil
}
