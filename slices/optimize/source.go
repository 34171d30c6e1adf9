package optimize

import (
	"slices"

	"troupe/slices/plan"
	"troupe/slices/rewrite"
	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/types"
)

const (
	// maxCopiedValues is the most rows of VALUES that are sent to the segments inside the plan.
	maxCopiedValues = 100
	unknownRows     = 1000
)

func (p *planner) scan(n *logical.Node, conds []*expr) *plan.Node {
	scan := &plan.Node{Op: plan.Scan, Table: n.Table, Name: n.Name, Cols: n.Cols, Source: n.Source, Output: n.Cols, Conds: conds, Changes: n.Changes, SkipFor: n.SkipFor}
	if slices.Contains(n.Source, logical.TableIDColumn) {
		scan.TableID = n.TableID
	}
	stats, leaves := p.Stats(n.Table, n.Changes), 1
	if n.Partitions != nil {
		scan.Partitions = p.scanned(n, conds)
		stats, leaves = p.leafStats(scan), max(len(scan.Partitions.Leaves), 1)
	} else if stats == nil {
		stats = catalog.NewStats(len(n.Table.Columns))
	}
	rows := clampRows(stats.Rows)
	byPosition := make([]columnID, len(n.Table.Columns))
	for i, at := range n.Source {
		switch at {
		case logical.SegmentColumn:
			p.facts[n.Cols[i]] = guessFacts(types.Int4, float64(p.Segments))
		case logical.TableIDColumn:
			p.facts[n.Cols[i]] = guessFacts(types.ObjectID, float64(leaves))
		case logical.RowIDColumn:
			p.facts[n.Cols[i]] = guessFacts(types.Int8, rows)
		default:
			byPosition[at], p.facts[n.Cols[i]] = n.Cols[i], storedFacts(n.Table.Columns[at].Type, stats, at)
		}
	}
	switch key := plan.DistributionKey(n.Table, byPosition); {
	case n.Table.Distribution.Policy == catalog.Replicated:
		scan.Placement.Locus = plan.Replicated
	case !slices.Contains(key, 0) && !plan.Lags(n.Table, p.Segments):
		scan.Placement = plan.HashedOn(key)
	}
	read := rows
	if !p.Off.Has(rewrite.IndexScans) {
		read *= p.chooseIndex(scan)
	}
	passing := p.restrict(rows, conds)
	p.thin(n.Cols, rows, passing/rows)
	p.estimated(scan, passing, p.work(scan.Placement, (read+passing*float64(len(n.Cols)))*costPerValue))
	if scan.Placement.Locus == plan.Replicated && plan.Lags(n.Table, p.Segments) {
		return p.oneSegment(scan)
	}
	return scan
}

func (p *planner) values(cols []columnID, rows [][]*expr) *plan.Node {
	values := &plan.Node{Op: plan.Values, Output: cols, Rows: rows, Placement: plan.Placement{Locus: plan.General}}
	if len(rows) > maxCopiedValues || slices.ContainsFunc(values.Exprs(), pinned) {
		values.Placement.Locus = plan.Single
	}
	return p.unknownSource(values, float64(len(rows)))
}

// virtual plans the read of a virtual table, and tells it the values to which conditions hold its columns.
func (p *planner) virtual(n *logical.Node, conds []*expr) *plan.Node {
	read := &plan.Node{Op: plan.Virtual, Virtual: n.Virtual, Name: n.Name, Output: n.Cols, Source: n.Source,
		Fixed: map[int][]types.Value{}, Placement: plan.Placement{Locus: plan.Single}}
	for _, cond := range conds {
		if cond.Kind != logical.KindIn && (cond.Kind != logical.KindCompare || cond.Op != function.Equal) || cond.Args[0].Kind != logical.KindColumn {
			continue
		}
		var values []types.Value
		for _, arg := range cond.Args[1:] {
			if arg.Kind == logical.KindConst {
				values = append(values, arg.Value)
			}
		}
		if at := slices.Index(n.Cols, cond.Args[0].Col); at >= 0 && len(values) == len(cond.Args)-1 {
			read.Fixed[n.Source[at]] = values
		}
	}
	p.unknownSource(read, n.Virtual.Rows)
	for i, at := range n.Source {
		if distinct, known := n.Virtual.Distinct[at]; known {
			f := p.facts[n.Cols[i]]
			f.distinct, f.domain = distinct, distinct
			p.facts[n.Cols[i]] = f
		}
	}
	return read
}

func (p *planner) client(n *logical.Node) *plan.Node {
	return p.unknownSource(&plan.Node{Op: plan.Client, Output: n.Cols, Placement: plan.Placement{Locus: plan.Single}}, unknownRows)
}

func (p *planner) unknownSource(n *plan.Node, rows float64) *plan.Node {
	for _, id := range n.Output {
		p.facts[id] = guessFacts(p.columns.Info(id).Type, clampRows(rows))
	}
	return p.estimated(n, rows, rows*costPerValue)
}

// keep plans a share, once.
func (p *planner) keep(number int) *plan.Node {
	if share := p.query.Shares[number]; p.kept[number] == nil {
		input := p.plan(share.Root, logical.SetOf(share.Output...))
		keep := p.above(input, &plan.Node{Op: plan.Keep}, input.EstimatedRows, input.Width/bytesPerWord*costPerValue)
		if keep.Placement.Locus == plan.General {
			keep.Placement.Locus = plan.Single
		}
		p.kept[number] = keep
	}
	return p.kept[number]
}

// shared reads a share. Until the plan is cut into slices, the node's Slice is the share's number.
func (p *planner) shared(n *logical.Node) *plan.Node {
	share, keep := p.query.Shares[n.Share], p.keep(n.Share)
	reader := &plan.Node{Op: plan.Shared, Slice: n.Share, Name: n.Name, Output: n.Cols}
	from := make([]columnID, len(n.Cols))
	for i, at := range n.Source {
		from[i], p.facts[n.Cols[i]] = share.Output[at], p.factsOf(share.Output[at])
		reader.Source = append(reader.Source, slices.Index(keep.Output, from[i]))
	}
	reader.Placement = keep.Placement.Renamed(from, n.Cols)
	return p.estimated(reader, keep.EstimatedRows, keep.Cost)
}
