package optimize

import (
	"slices"

	"troupe/slices/interrupt"
	"troupe/slices/rewrite"
	"troupe/sql/catalog"
	"troupe/sql/logical"
	"troupe/sql/partition"
	"troupe/sql/types"
)

// pruner returns the function that picks a table's partitions in which some conditions may hold.
// Columns has what they call the columns that the tree's expressions read.
func (p *planner) pruner(from *logical.Partitions, columns map[columnID]*expr, conds []*expr) func(*catalog.Tree) []int {
	return func(tree *catalog.Tree) []int {
		l := levelPruner{planner: p, level: tree.Level}
		for _, key := range from.KeysOf(tree.Table) {
			if key.Contains(func(e *expr) bool {
				return e.Kind == logical.KindLet || e.Kind == logical.KindColumn && columns[e.Col] == nil
			}) {
				l.keys = append(l.keys, nil)
			} else {
				l.keys = append(l.keys, unlabelled(rewrite.Simplify(key.Substitute(columns), p.env)))
			}
		}
		return l.parts(conds, slices.Repeat([]partition.Values{partition.Any}, len(l.keys)))
	}
}

func unlabelled(e *expr) *expr {
	for e.Kind == logical.KindCall && e.Function().Relabels {
		e = e.Args[0]
	}
	return e
}

// levelPruner prunes the partitions right below one table.
type levelPruner struct {
	*planner
	level *partition.Level
	// keys has nil for a part of the key that no condition can name.
	keys []*expr
}

// parts returns those in which all of some conditions may hold, for a key that is known to be within some sets.
func (l levelPruner) parts(conds []*expr, known []partition.Values) []int {
	interrupt.Check(l.ctx)
	known = slices.Clone(known)
	for _, cond := range conds {
		if cond.IsNull() || cond.IsBool(false) {
			return nil
		}
		for i, key := range l.keys {
			if class := l.level.Classes[i]; key != nil && key.Type.Class() == class {
				known[i] = known[i].Intersect(class, passing(cond, key))
			}
		}
	}
	parts := l.level.Select(known)
	for _, cond := range conds {
		if cond.Kind != logical.KindOr || !cond.Contains(l.isKey) {
			continue
		}
		inSomeArm := map[int]bool{}
		for _, arm := range cond.Args {
			for _, part := range l.parts(arm.Terms(logical.KindAnd), known) {
				inSomeArm[part] = true
			}
		}
		parts = slices.DeleteFunc(parts, func(part int) bool { return !inSomeArm[part] })
	}
	return parts
}

func (l levelPruner) isKey(e *expr) bool {
	return slices.ContainsFunc(l.keys, func(key *expr) bool { return key != nil && key.Equal(e) })
}

// passing returns a set that holds every value of a key for which a condition can be true.
func passing(cond, key *expr) partition.Values {
	negated, class := cond.Kind == logical.KindNot, key.Type.Class()
	if negated {
		cond = cond.Args[0]
	}
	if cond.Equal(key) {
		return partition.Points(class, []types.Value{types.BoolValue(!negated)})
	} else if len(cond.Args) == 0 || !unlabelled(cond.Args[0]).Equal(key) || cond.Args[0].Type.Class() != class {
		return partition.Any
	}
	var constants []types.Value
	for _, arg := range cond.Args[1:] {
		if arg.Kind != logical.KindConst || arg.Type.Class() != class {
			return partition.Any
		}
		constants = append(constants, arg.Value)
	}
	switch {
	case cond.Kind == logical.KindIsNull && negated:
		return partition.Values{Spans: partition.Any.Spans}
	case cond.Kind == logical.KindIsNull:
		return partition.Values{Null: true}
	case cond.Kind == logical.KindIn && negated:
		return partition.Points(class, constants).Others()
	case negated:
	case cond.Kind == logical.KindIn, cond.Kind == logical.KindSame:
		set := partition.Points(class, constants)
		set.Null = cond.Kind == logical.KindSame && constants[0].Null
		return set
	case cond.Kind == logical.KindCompare && !constants[0].Null:
		return partition.Around(constants[0], cond.Op.Accepts(-1), cond.Op.Accepts(0), cond.Op.Accepts(1))
	}
	return partition.Any
}
