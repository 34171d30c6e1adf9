package sysview

import (
	"slices"
	"strings"

	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/types"
)

func init() {
	sources["pg_constraint"] = source{key: "conrelid", each: func(r *Reader, o *catalog.Object) []row {
		return each(r.constraintsOf(o), func(c constraint) row {
			return lazy(func(column string) types.Value { return r.constraintCell(c, column) })
		})
	}}
	for _, args := range []string{"oid", "oid, bool"} {
		declare("pg_get_constraintdef("+args+") text", func(r *Reader, args values) (types.Value, error) {
			if c, ok := r.constraint(args[0].Word); ok {
				return text(r.constraintDefinition(c, args.isTrue(1))), nil
			}
			return types.Null, nil
		})
	}
}

// constraint is one of a table or domain. It is a key, a check or a foreign key. A key has the oid of its index.
type constraint struct {
	of            *catalog.Object
	id            uint64
	name, comment string

	key     *catalog.Index
	check   *catalog.Check
	foreign *catalog.ForeignKey
}

func (r *Reader) constraintsOf(o *catalog.Object) (all []constraint) {
	for i, check := range o.Checks() {
		all = append(all, constraint{of: o, id: check.ID, name: check.Name, comment: check.Comment, check: &o.Checks()[i]})
	}
	if o.Table == nil {
		return all
	}
	for i, index := range o.Table.Indexes {
		if index.Constraint {
			all = append(all, constraint{of: o, id: r.get(o.Key.Sibling(index.Name)).ID, name: index.Name, comment: index.Comment, key: &o.Table.Indexes[i]})
		}
	}
	for i, key := range o.Table.ForeignKeys {
		all = append(all, constraint{of: o, id: key.ID, name: key.Name, comment: key.Comment, foreign: &o.Table.ForeignKeys[i]})
	}
	return all
}

func (r *Reader) constraint(id int64) (_ constraint, found bool) {
	o := r.holder(id)
	if o == nil {
		return constraint{}, false
	} else if isIndex(o) {
		o, _ = r.indexOf(o)
	}
	for _, c := range r.constraintsOf(o) {
		if c.id == uint64(id) {
			return c, true
		}
	}
	return constraint{}, false
}

// positions returns those of the table's columns that the constraint is on.
func (c constraint) positions() []int {
	switch {
	case c.key != nil:
		return c.key.Columns
	case c.foreign != nil:
		return c.foreign.Columns
	case c.of.Table == nil:
		return nil
	}
	expr, err := parse.StoredExpression(c.check.Condition)
	if err != nil {
		return nil
	}
	return each(parse.ColumnNames(expr), c.of.Table.ColumnIndex)
}

// referredIndex returns the id of the key on which a foreign key rests, or 0 if it is not enforced and has none.
func (r *Reader) referredIndex(key *catalog.ForeignKey) uint64 {
	indexes := r.get(key.Parent).Table.Indexes
	if at := slices.IndexFunc(indexes, func(index catalog.Index) bool { return index.IsKey(key.ParentColumns) }); at >= 0 {
		return r.get(key.Parent.Sibling(indexes[at].Name)).ID
	}
	return 0
}

func (r *Reader) constraintCell(c constraint, column string) types.Value {
	switch column {
	case "oid":
		return number(c.id)
	case "conname":
		return text(c.name)
	case "connamespace":
		return number(r.schemaOf(c.of).ID)
	case "conrelid":
		return number(either(c.of.Table != nil, c.of.ID, 0))
	case "contypid":
		return number(either(c.of.Table != nil, 0, c.of.TypeOID()))
	case "connoinherit":
		return flag(c.check == nil)
	case "conislocal", "coninhcount", "conparentid":
		inherited, from := r.inherits(c)
		return fields{"conislocal": flag(!inherited), "coninhcount": number(either(inherited, 1, 0)), "conparentid": number(from)}[column]
	case "conkey":
		return arrayOrNull(types.ClassInt, attnums(c.positions()))
	case "contype":
		if c.key != nil {
			return text(either(c.key.Primary, "p", "u"))
		}
		return text(either(c.check != nil, "c", "f"))
	}
	switch {
	case c.foreign != nil:
		return r.foreignKeyCell(c.foreign, column)
	case c.key != nil && column == "conindid":
		return number(c.id)
	case c.check != nil && column == "convalidated":
		return flag(!c.check.NotValid)
	case c.check != nil && column == "conbin":
		return nodeTree(c.of, &c.check.Condition)
	}
	return unset
}

func (r *Reader) foreignKeyCell(key *catalog.ForeignKey, column string) types.Value {
	const actionLetters = "arcnd"
	switch column {
	case "convalidated":
		return flag(!key.NotValid && !key.NotEnforced)
	case "conindid":
		return number(r.referredIndex(key))
	case "confrelid":
		return number(r.get(key.Parent).ID)
	case "confupdtype":
		return types.LetterValue(actionLetters[key.OnUpdate])
	case "confdeltype":
		return types.LetterValue(actionLetters[key.OnDelete])
	case "confmatchtype":
		return text(either(key.MatchFull, "f", "s"))
	case "confkey":
		return arrayOrNull(types.ClassInt, attnums(key.ParentColumns))
	}
	return unset
}

func clause(present bool, words string) string { return either(present, " "+words, "") }

func (r *Reader) constraintDefinition(c constraint, pretty bool) string {
	t := c.of.Table
	switch {
	case c.check != nil:
		return "CHECK (" + r.expression(c.of, &c.check.Condition, pretty) + ")" + clause(c.check.NotValid, "NOT VALID")
	case c.key != nil:
		return either(c.key.Primary, "PRIMARY KEY", "UNIQUE") + clause(c.key.NullsEqual, "NULLS NOT DISTINCT") + " (" + columnList(t, c.key.Columns) + ")" +
			clause(len(c.key.Included) > 0, "INCLUDE ("+columnList(t, c.key.Included)+")")
	}
	key, parent := c.foreign, r.get(c.foreign.Parent)
	actions := []string{catalog.Restrict: "RESTRICT", catalog.Cascade: "CASCADE", catalog.SetNull: "SET NULL", catalog.SetDefault: "SET DEFAULT"}
	return strings.Join([]string{
		"FOREIGN KEY (", columnList(t, key.Columns), ") REFERENCES ", r.shortName(parent), "(", columnList(parent.Table, key.ParentColumns), ")",
		clause(key.MatchFull, "MATCH FULL"), clause(key.OnUpdate != catalog.NoAction, "ON UPDATE "+actions[key.OnUpdate]),
		clause(key.OnDelete != catalog.NoAction, "ON DELETE "+actions[key.OnDelete]),
		clause(key.NotEnforced && r.showsStorage(), "NOT ENFORCED"), clause(either(key.NotEnforced, !r.showsStorage(), key.NotValid), "NOT VALID"),
	}, "")
}
