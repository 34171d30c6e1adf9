package function

import (
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// The constructs of records and domains.
var (
	// MakeRecord takes the fields.
	MakeRecord = defineConstruct("ROW", false, nesting(func(c *Call, row int, b *types.Builder) error {
		for _, arg := range c.Args {
			arg.AddTo(b, row)
			if err := c.checkRoom(nil, b.Size()); err != nil {
				return err
			}
		}
		return c.addRecord(b)
	}))
	// RecordField takes a record and the position of a field.
	RecordField = defineConstruct("FIELD", true, eachRow(func(c *Call, row int) error {
		c.Out.AppendItem(c.Args[0].Record(row), c.integer(1, row))
		return nil
	})).infallible()
	// AllFieldsNull takes a record and a boolean, and tells whether every field's being NULL is that boolean.
	AllFieldsNull = defineConstruct("FIELDS NULL", false, perRow(asBool, func(c *Call, row int) (bool, error) {
		want := c.integer(1, row) != 0
		if c.Args[0].IsNull(row) {
			return want, nil
		}
		fields := c.Args[0].Record(row)
		for i := range fields.Len() {
			if fields.IsNull(i) != want {
				return false, nil
			}
		}
		return true, nil
	})).infallible()
	// Require takes a value, a condition, a SQLSTATE, a message, and the names of a schema, a domain and a constraint.
	// It gives the value unless the condition is false.
	Require = defineConstruct("REQUIRE", false, eachRow(func(c *Call, row int) error {
		if !c.Args[1].IsNull(row) && c.integer(1, row) == 0 {
			return sqlerr.New(sqlerr.Code(c.text(2, row)), "%s", c.text(3, row)).
				About(sqlerr.Subject{Schema: string(c.text(4, row)), DataType: string(c.text(5, row)), Constraint: string(c.text(6, row))})
		}
		return c.addArgument(0, row)
	}))
)
