package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// Type resolves the name of a built-in type.
func Type(name *pg.TypeName) (types.Type, error) { return new(Context).Type(name) }

// IsBuiltinType reports whether a name means one of PostgreSQL's own types, whatever the search path.
func IsBuiltinType(name *pg.TypeName) bool {
	_, err := types.Lookup(builtinName(name.Names), nil)
	return !sqlerr.Is(err, sqlerr.UndefinedObject)
}

// Type resolves the name of any type.
func (c *Context) Type(name *pg.TypeName) (types.Type, error) {
	t, err := c.scalarType(name)
	switch {
	case err != nil:
		return types.Unknown, sqlerr.From(err).At(name.Location)
	case len(name.ArrayBounds) == 0:
		return t, nil
	case t.Domain() != 0:
		return types.Unknown, sqlerr.Unsupported("an array of a domain").At(name.Location)
	}
	return types.ArrayOf(t), nil
}

func (c *Context) scalarType(name *pg.TypeName) (types.Type, error) {
	if name.Setof || name.PctType {
		return types.Unknown, sqlerr.Unsupported("SETOF or %%TYPE")
	}
	var mods []int32
	for _, mod := range name.Typmods {
		if mod.GetAConst().GetIval() == nil {
			return types.Unknown, sqlerr.New(sqlerr.SyntaxError, "type modifiers must be integer constants")
		}
		mods = append(mods, mod.GetAConst().GetIval().Ival)
	}
	t, err := types.Lookup(builtinName(name.Names), mods)
	if c.FindType == nil || !sqlerr.Is(err, sqlerr.UndefinedObject) {
		return t, err
	}
	found, err := c.FindType(Strings(name.Names))
	switch {
	case err != nil:
		return t, err
	case len(mods) > 0 && found.IsExtension():
		return found.AsType().WithDimensions(mods)
	case len(mods) > 0:
		return t, sqlerr.New(sqlerr.SyntaxError, `type modifier is not allowed for type "%s"`, found.Key.Name)
	case found.Type == nil && slices.ContainsFunc(found.Columns(), func(col catalog.Column) bool { return col.Type.Domain() != 0 }):
		return t, sqlerr.Unsupported("the row type of a relation that has a column of a domain")
	}
	return found.AsType(), found.AsType().CheckNesting()
}

func (b *binder) typeName(name *pg.TypeName) types.Type {
	t, err := b.ctx.Type(name)
	if err != nil {
		b.report(nowhere, err)
		return types.Text
	}
	return t
}
