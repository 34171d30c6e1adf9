package exec

import (
	"strings"

	"troupe/slices/plan"
	"troupe/sql/catalog"
	"troupe/sql/eval"
	"troupe/sql/logical"
	"troupe/sql/partition"
	"troupe/sql/sqlerr"
	"troupe/sql/vector"
)

// buckets sorts the rows of a batch by a small number, in a time that does not hang on how many numbers there are.
type buckets struct {
	rows []vector.Selection
	used []int
}

func (k *buckets) reset(count int) {
	for _, at := range k.used {
		k.rows[at] = k.rows[at][:0]
	}
	if k.used = k.used[:0]; k.rows == nil {
		k.rows = make([]vector.Selection, count)
	}
}

func (k *buckets) add(at int, row int32) {
	if len(k.rows[at]) == 0 {
		k.used = append(k.used, at)
	}
	k.rows[at] = append(k.rows[at], row)
}

// tableLayout is that of a batch with a table's columns, for the expressions of plan.Partitions.
func tableLayout(t *catalog.Table) eval.Layout {
	layout := make(eval.Layout, len(t.Columns))
	for at := range layout {
		layout[at] = logical.ColumnID(at + 1)
	}
	return layout
}

// divider finds the part of each row of a table at one level of its tree.
type divider struct {
	keys  *eval.List
	level *partition.Level
	parts []int
}

func (q *QE) newDivider(d logical.Division, t *catalog.Table) *divider {
	return &divider{keys: eval.CompileList(d.Keys, tableLayout(t), &q.Env), level: partition.NewLevel(d.Scheme, d.Bounds)}
}

func (d *divider) divide(rows *vector.Batch) ([]int, error) {
	d.parts = vector.Resize(d.parts, rows.Rows)
	rest := d.parts
	return d.parts, d.keys.Each(rows, func(piece *vector.Batch, keys []*vector.Vector) error {
		d.level.Route(rest[:piece.Rows], keys)
		rest = rest[piece.Rows:]
		return nil
	})
}

// fenceChecker returns the function that fails unless rows of a node's table are within its bounds, if it is a partition.
func (q *QE) fenceChecker(n *plan.Node, t *catalog.Table) emit {
	var fences []*divider
	for i := 0; n.Partitions != nil && i < len(n.Partitions.Fences); i++ {
		fences = append(fences, q.newDivider(logical.Division(n.Partitions.Fences[i]), t))
	}
	return func(rows *vector.Batch) error {
		for _, fence := range fences {
			parts, err := fence.divide(rows)
			if err != nil {
				return err
			}
			for row, part := range parts {
				if part != len(fence.level.Bounds)-1 {
					return q.failingRow(sqlerr.New(sqlerr.CheckViolation, "new row for relation \"%s\" violates partition constraint", t.Name), t, rows, row).
						About(sqlerr.Subject{Table: t.Name})
				}
			}
		}
		return nil
	}
}

// router finds the leaf of each row below a branch.
type router struct {
	*QE
	*divider
	branch  *plan.Branch
	table   *catalog.Table
	below   map[int]*router
	buckets buckets
	// own is a copy of the rows for one branch below.
	own    vector.Batch
	leaves []int
}

func (q *QE) newRouter(branch *plan.Branch, t *catalog.Table) *router {
	r := &router{QE: q, divider: q.newDivider(branch.Division, t), branch: branch, table: t, below: map[int]*router{}}
	for _, col := range t.Columns {
		r.own.Cols = append(r.own.Cols, vector.New(col.Type.Class()))
	}
	return r
}

// route returns the position of each row's leaf, until the next call.
func (r *router) route(rows *vector.Batch) ([]int, error) {
	parts, err := r.divide(rows)
	if err != nil {
		return nil, err
	}
	r.leaves = vector.Resize(r.leaves, rows.Rows)
	r.buckets.reset(len(r.branch.Parts))
	for row, part := range parts {
		if part == partition.None {
			return nil, r.homeless(rows.View(row, row+1))
		} else if r.leaves[row] = r.branch.Parts[part].Leaf; r.branch.Parts[part].Branch != nil {
			r.buckets.add(part, int32(row))
		}
	}
	for _, part := range r.buckets.used {
		if r.below[part] == nil {
			r.below[part] = r.newRouter(r.branch.Parts[part].Branch, r.table)
		}
		chosen := r.buckets.rows[part]
		leaves, err := r.below[part].route(subset(&r.own, rows, chosen))
		if err != nil {
			return nil, err
		}
		for i, row := range chosen {
			r.leaves[row] = leaves[i]
		}
	}
	return r.leaves, nil
}

func (r *router) homeless(row *vector.Batch) error {
	return r.keys.Each(row, func(_ *vector.Batch, values []*vector.Vector) error {
		key := &catalog.Table{}
		for _, e := range r.branch.Keys {
			key.Columns = append(key.Columns, catalog.Column{Type: e.Type})
		}
		return sqlerr.New(sqlerr.CheckViolation, "no partition of relation \"%s\" found for row", r.branch.Name).
			WithDetail("Partition key of the failing row contains (%s) = (%s).", strings.Join(r.branch.KeyNames, ", "), r.describeRow(key, &vector.Batch{Cols: values}, 0)).
			About(sqlerr.Subject{Table: r.branch.Name})
	})
}
