package matview

import (
	"fmt"
	"slices"

	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/types"
)

// part is what a view stores for each group: a key, or an aggregate from which its columns are computed.
type part struct {
	*rule
	name string
	// input is computed from each row of the join. value is a column that stands for the part in the view's outputs.
	input, value *expr
	// position is its place among the stored columns. A part that the view shows is not stored twice.
	position int
	// related has the earlier parts whose new values its rule names.
	related map[string]*part
}

// rule says how a part follows a change. Its formulas have the stored value as old, which is NULL in a new group,
// the aggregate over the group's new and lost rows as added and removed, and whether there are any lost rows as shrank.
type rule struct {
	aggregate string
	// merge gives the new value, unless stale, if it is set, is true. The group must then be computed afresh.
	merge, stale string
}

const sumFormula = "CASE WHEN n > 0 THEN coalesce(old, '0') - coalesce(removed, '0') + coalesce(added, '0') END"

var (
	counted  = &rule{aggregate: "count", merge: "coalesce(old, 0) - removed + added"}
	exactSum = &rule{aggregate: "sum", merge: sumFormula}
	// A numeric sum is printed with the highest scale among its values, and has no scale once one is NaN or infinite.
	numericSum = &rule{aggregate: "sum", merge: sumFormula, stale: `n > 0 AND removed IS NOT NULL AND (scale(old) IS NULL
		OR scale(removed) = scale(old) AND lowest < scale(old) AND (scale(added) >= scale(old)) IS NOT TRUE)`}
	// Floats would drift.
	floatSum     = &rule{aggregate: "sum", merge: "added", stale: "old IS NOT NULL"}
	floatAverage = &rule{aggregate: "avg", merge: "added", stale: "old IS NOT NULL"}

	minimum = &rule{aggregate: "min", merge: "CASE WHEN old IS NULL OR added <= old THEN added ELSE old END", stale: "removed <= old AND (added <= old) IS NOT TRUE"}
	maximum = &rule{aggregate: "max", merge: "CASE WHEN old IS NULL OR added >= old THEN added ELSE old END", stale: "removed >= old AND (added >= old) IS NOT TRUE"}
	// lowerBound covers all the values that a group has had since it was last computed.
	lowerBound = &rule{aggregate: "min", merge: "least(old, added)"}
	// Equal keys may be spelled in several ways, as 1.0 and 1.00 are. A group must not show one that it has lost.
	spelling = &rule{aggregate: "max", merge: "greatest(old, added)", stale: "shrank AND lowest < greatest(old, added)"}
)

// group lists the parts of a grouping, and makes the outputs read them.
func (v *View) group(grouping *logical.Node) {
	with := map[columnID]*expr{}
	for _, key := range grouping.Keys {
		input := v.columns.Ref(key)
		v.parts = append(v.parts, &part{name: fmt.Sprint("key ", len(v.parts)), input: input, value: v.newColumn(input.Type)})
		with[key] = v.parts[len(v.parts)-1].value
	}
	v.keys = len(v.parts)
	v.part(counted, logical.True, nil)
	for _, key := range v.parts[:v.keys] {
		if image := v.image(key.input); image != key.input {
			v.part(spelling, image, map[string]*part{"lowest": v.part(lowerBound, image, nil)})
		}
	}
	for _, agg := range grouping.Aggs {
		with[agg.Col] = v.aggregate(agg)
	}
	v.substitute(with)
	next := len(v.outputs) + 1
	for _, p := range v.parts {
		if p.position = slices.IndexFunc(v.outputs, p.value.Equal); p.position < 0 {
			p.position, next = next, next+1
		}
	}
}

func (v *View) newColumn(t types.Type) *expr { return v.columns.Ref(v.columns.Computed(t)) }

// part finds or adds one.
func (v *View) part(r *rule, input *expr, related map[string]*part) *part {
	if at := slices.IndexFunc(v.parts, func(p *part) bool { return p.rule == r && p.input.Equal(input) }); at >= 0 {
		return v.parts[at]
	}
	p := &part{rule: r, name: fmt.Sprint(r.aggregate, " ", len(v.parts)), input: input, related: related}
	p.value = v.newColumn(logical.Builtin(r.aggregate, input).Type)
	v.parts = append(v.parts, p)
	return p
}

// aggregate returns the value of one of the query's calls, in terms of parts.
func (v *View) aggregate(agg logical.Agg) *expr {
	name, input := function.ByID(agg.Func).Name, logical.True
	if !slices.Contains([]string{"count", "sum", "avg", "min", "max"}, name) || agg.Distinct {
		v.fail(refusedAggregate(name, agg.Distinct))
		return v.columns.Ref(agg.Col)
	} else if len(agg.Args) > 0 {
		input = v.columns.Ref(agg.Args[0])
	}
	if agg.Filter != 0 {
		input = logical.Case(v.columns.Ref(agg.Filter), input, logical.Null(input.Type))
	}
	switch class := input.Type.Class(); {
	case name == "count" || name == "min" || name == "max":
		return v.part(map[string]*rule{"count": counted, "min": minimum, "max": maximum}[name], input, nil).value
	case class != types.ClassInt && class != types.ClassNumeric && class != types.ClassInterval:
		return v.part(map[string]*rule{"sum": floatSum, "avg": floatAverage}[name], input, nil).value
	}
	sum, related := exactSum, map[string]*part{"n": v.part(counted, input, nil)}
	if input.Type.Class() == types.ClassNumeric {
		sum, related["lowest"] = numericSum, v.part(lowerBound, v.formula("scale(v)", names{"v": input}), nil)
	}
	total := v.part(sum, input, related).value
	if name == "sum" {
		return total
	} else if total.Type == types.Int8 {
		total = v.formula("v::numeric", names{"v": total})
	}
	return v.formula("total / nullif(n, 0)", names{"total": total, "n": related["n"].value})
}

func refusedAggregate(name string, distinct bool) error {
	switch {
	case distinct:
		return refusal("%s(DISTINCT ...)", name)
	case name == "any_value":
		return refusal("any_value, or a column that is not in GROUP BY,")
	}
	return refusal("the aggregate %s", name)
}

// call returns the part's aggregate over a column that has its input.
func (p *part) call(columns *logical.Columns, input, filter columnID) logical.Agg {
	f := logical.Builtin(p.aggregate, columns.Ref(input))
	return logical.Agg{Col: columns.Computed(f.Type), Func: f.Func, Args: []columnID{input}, ArgTypes: logical.TypesOf(f.Args), Filter: filter}
}

// Image returns SQL whose values are equal only where those of an operand cannot be told apart.
func Image(t types.Type, operand string) string {
	switch class, fixed := t.Class(), t.Mod != types.NoMod; {
	case t.IsOrdered() && (class == types.ClassInt || class == types.ClassText || class == types.ClassBytes):
		return operand
	case fixed && (class == types.ClassNumeric || class == types.ClassPadded):
		return operand
	case class == types.ClassPadded: // Its cast drops trailing blanks.
		return "ARRAY[" + operand + "]::pg_catalog.text"
	}
	return operand + "::pg_catalog.text"
}

func (v *View) image(e *expr) *expr {
	if text := Image(e.Type, "v"); text != "v" {
		return v.formula(text, names{"v": e})
	}
	return e
}
