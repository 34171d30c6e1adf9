package optimize

import (
	"slices"
	"strings"

	"troupe/slices/plan"
	"troupe/sql/catalog"
	"troupe/sql/logical"
	"troupe/sql/types"
)

// chooser puts a part of a tree into a plan.
type chooser struct {
	*logical.Partitions
	table *catalog.Table
	// parts returns those of a partitioned table that are wanted.
	parts  func(*catalog.Tree) []int
	chosen *plan.Partitions
}

func choose(from *logical.Partitions, table *catalog.Table, parts func(*catalog.Tree) []int) *plan.Partitions {
	c := &chooser{from, table, parts, &plan.Partitions{Fences: from.Fences}}
	if from.Tree != nil {
		c.chosen.Root, c.chosen.Total = c.branch(from.Tree), from.Tree.Leaves
	}
	return c.chosen
}

func (c *chooser) branch(tree *catalog.Tree) *plan.Branch {
	b := &plan.Branch{Division: logical.Division{Scheme: tree.Level.Scheme, Keys: c.KeysOf(tree.Table)}, Name: tree.Table.Name}
	for _, key := range tree.Table.PartitionKeys() {
		b.KeyNames = append(b.KeyNames, strings.TrimPrefix(key.Text, "SELECT "))
	}
	for _, at := range c.parts(tree) {
		part, below := plan.Part{Leaf: len(c.chosen.Leaves)}, tree.Parts[at]
		if below.Level != nil {
			part.Branch = c.branch(below)
		} else {
			c.chosen.Leaves = append(c.chosen.Leaves, leafOf(below.Object, c.table))
		}
		b.Bounds, b.Parts = append(b.Bounds, tree.Level.Bounds[at]), append(b.Parts, part)
	}
	return b
}

func leafOf(object *catalog.Object, table *catalog.Table) plan.Leaf {
	own := object.Table.AlignedTo(table)
	leaf := plan.Leaf{ID: object.ID, Generation: own.Generation, Compression: own.Compression, Object: object}
	if !slices.EqualFunc(own.Columns, table.Columns, func(a, b catalog.Column) bool {
		return a.ID == b.ID && a.NotNull == b.NotNull && samePointee(a.Missing, b.Missing) && samePointee(a.Compression, b.Compression)
	}) {
		leaf.Columns = own.Columns
	}
	return leaf
}

func samePointee[T comparable](a, b *T) bool { return a == b || a != nil && b != nil && *a == *b }

// scanned returns the partitions that a scan must read under some conditions.
func (p *planner) scanned(n *logical.Node, conds []*expr) *plan.Partitions {
	columns := map[columnID]*expr{}
	for i, at := range n.Source {
		if at >= 0 {
			columns[columnID(at+1)] = p.columns.Ref(n.Cols[i])
		}
	}
	chosen := choose(n.Partitions, n.Table, p.pruner(n.Partitions, columns, conds))
	if at := slices.Index(n.Source, logical.TableIDColumn); at >= 0 {
		p.leavesRead[n.Cols[at]] = append(p.leavesRead[n.Cols[at]], chosen.Leaves...)
	}
	return chosen
}

// written returns the partitions that a claim or an insertion may touch, given its planned input.
func (p *planner) written(n *logical.Node, input *plan.Node) *plan.Partitions {
	parts, origin := p.pruner(n.Partitions, nil, nil), n.Partitions.Unmoved
	if n.Op == logical.OpClaim {
		origin = n.Keys[len(n.Keys)-1]
	}
	if read, known := p.leavesRead[origin]; known {
		parts = partsWith(read)
	} else if n.Op == logical.OpInsert && n.Partitions.Tree != nil {
		parts = p.partsFor(n, input)
	}
	chosen := choose(n.Partitions, n.Write.Table, parts)
	conditions := map[string]int{}
	for i := range chosen.Leaves {
		leaf := &chosen.Leaves[i]
		if leaf.Name = leaf.Object.Table.Name; n.Op == logical.OpClaim {
			continue
		}
		addKeys(leaf, n.Write, n.Partitions.Unmoved != 0)
		for _, check := range leaf.Object.Table.Checks {
			if _, known := conditions[check.Condition]; !known {
				conditions[check.Condition], chosen.Checks = len(chosen.Checks), append(chosen.Checks, n.Partitions.Bound[check.Condition])
			}
			leaf.Checks = append(leaf.Checks, plan.LeafCheck{Name: check.Name, Condition: conditions[check.Condition]})
		}
	}
	return chosen
}

// partsWith picks some leaves, and all partitioned tables.
func partsWith(leaves []plan.Leaf) func(*catalog.Tree) []int {
	wanted := map[uint64]bool{}
	for _, leaf := range leaves {
		wanted[leaf.ID] = true
	}
	return func(tree *catalog.Tree) (parts []int) {
		for at, part := range tree.Parts {
			if part.Level != nil || wanted[part.ID] {
				parts = append(parts, at)
			}
		}
		return parts
	}
}

// partsFor picks the partitions that an insertion's rows may go to: all, unless its keys are constants.
func (p *planner) partsFor(n *logical.Node, input *plan.Node) func(*catalog.Tree) []int {
	columns, conds := map[columnID]*expr{}, []*expr(nil)
	for at, id := range n.Keys {
		values := constantsOf(input, id)
		if len(values) > 0 && !slices.ContainsFunc(values, func(e *expr) bool { return e.Kind != logical.KindConst || e.IsNull() }) {
			columns[columnID(at+1)] = p.columns.Ref(id)
			conds = append(conds, &expr{Kind: logical.KindIn, Type: types.Bool, Args: append([]*expr{p.columns.Ref(id)}, values...)})
		}
	}
	return p.pruner(n.Partitions, columns, conds)
}

// constantsOf returns the expressions that give a column all its values, if the plan lists them.
func constantsOf(n *plan.Node, id columnID) (values []*expr) {
	switch at := slices.Index(n.Output, id); {
	case at < 0:
	case n.Op == plan.Motion:
		return constantsOf(n.Input(), id)
	case n.Op == plan.Project && n.Items[at].Expr.Kind == logical.KindColumn:
		return constantsOf(n.Input(), n.Items[at].Expr.Col)
	case n.Op == plan.Project:
		return []*expr{n.Items[at].Expr}
	case n.Op == plan.Values:
		for _, row := range n.Rows {
			values = append(values, row[at])
		}
	}
	return values
}

// addKeys gives a leaf those of its unique keys that an insertion may break.
func addKeys(leaf *plan.Leaf, w *logical.Write, unmoved bool) {
	for _, index := range leaf.Object.Table.Indexes {
		key := catalog.Index{Name: index.Name, Unique: true, NullsEqual: index.NullsEqual, Columns: w.Table.PositionsOf(leaf.Object.Table, index.Columns)}
		if !index.Unique || unmoved && !slices.ContainsFunc(w.Assigned, key.Holds) {
			continue
		}
		if slices.ContainsFunc(w.Arbiters, func(at int) bool {
			return key.IsKey(w.Table.Indexes[at].Columns) && key.NullsEqual == w.Table.Indexes[at].NullsEqual
		}) {
			leaf.Arbiters = append(leaf.Arbiters, len(leaf.Unique))
		}
		leaf.Unique = append(leaf.Unique, key)
	}
}
