package exec

import (
	"cmp"
	"slices"

	"troupe/dtx/snapshot"
	"troupe/slices/joinfilter"
	"troupe/slices/plan"
	"troupe/sql/catalog"
	"troupe/sql/eval"
	"troupe/sql/logical"
	"troupe/sql/partition"
	"troupe/sql/types"
	"troupe/sql/vector"
	"troupe/storage/table"
)

// strideRows is how many rows are filtered at a time. It is several batches, so that
// a selective scan still passes on batches of a useful size.
const strideRows = 8 * vector.BatchRows

// scanner reads a table late: it tests rows in their encoded form where it can, then by
// decoding one condition's columns at a time, and decodes the output only for rows that pass.
type scanner struct {
	*QE
	node *plan.Node
	// stored has the place of each stored column among the scan's; gp_segment_id and tableoid have none.
	stored map[logical.ColumnID]int
	conds  []*scanCond
	sieves []*sieve
	output *vector.Batch

	// low and high are the ranges of an index that are looked up, if any.
	low, high *vector.Batch
	// joined has the values that pass a join filter, once they have been asked for.
	joined map[*sieve]*partition.Values

	// tableID is that of the table or leaf that is being read.
	tableID uint64
	group   *table.RowGroup
	strides *strides
	// small is the group's rows if they are too few to be worth encoding.
	small *vector.Batch
	rows  vector.Selection
}

// scanCond is a condition, in the form that works on any chunk.
type scanCond struct {
	expr      *logical.Expr
	predicate *eval.Predicate
	columns   []logical.ColumnID
	inputs    *vector.Batch
	// sieved says that a sieve applies it to the present row group.
	sieved bool
}

func (q *QE) scan(n *plan.Node, out emit) error {
	s := &scanner{QE: q, node: n, stored: map[logical.ColumnID]int{}, output: q.newBatch(n.Output)}
	for i, at := range n.Source {
		if isStored(at) {
			s.stored[n.Cols[i]] = len(s.stored)
		}
	}
	if n.Lookup != nil && len(n.Lookup.Low) > 0 {
		key := indexColumns(n.Table, n.Lookup.Index)
		s.low, s.high = keyBatch(key, n.Lookup.Low), keyBatch(key, n.Lookup.High)
	}
	for _, cond := range n.Conds {
		read := cond.Columns().List()
		s.addCond(&scanCond{expr: cond, predicate: eval.CompilePredicate([]*logical.Expr{cond}, read, &q.Env), columns: read, inputs: q.newBatch(read)})
	}
	if c := q.cutoffs[n]; c != nil && isStored(n.Source[slices.Index(n.Cols, c.key.Col)]) {
		s.sieves = append(s.sieves, &sieve{column: s.stored[c.key.Col], class: q.Plan.Types[c.key.Col].Class(), cutoff: c})
	}
	if n.Table.Generation == catalog.EverySegmentGeneration {
		s.small = &vector.Batch{Rows: 1}
		return s.scanPiece(piece{count: 1}, out)
	} else if err := s.awaitFilters(); err != nil {
		return err
	} else if n.Routes() {
		s.joined = map[*sieve]*partition.Values{}
		return s.scanBranch(n.Partitions.Root, out)
	}
	return s.scanTable(n.Table, n.TableID, out)
}

func isStored(source int) bool { return source >= 0 || source == logical.RowIDColumn }

// scanTable reads the node's table, or a leaf in its place.
func (s *scanner) scanTable(t *catalog.Table, id uint64, out emit) error {
	n := s.node
	request := table.Request{Generation: t.Generation, Snapshot: s.Snapshot, SkipFor: n.SkipFor}
	// Times and ids mostly rise as a table grows, so their greatest values are at its end.
	request.Backward = s.cutoffs[n] != nil && s.cutoffs[n].key.Descending
	request.Columns = make([]table.Column, 0, len(s.stored))
	for _, at := range n.Source {
		if isStored(at) {
			request.Columns = append(request.Columns, storedColumn(t, at))
		}
	}
	if n.Changes != nil && n.Changes.Span != 0 {
		request.Span, request.Command = n.Changes.Span, snapshot.Command(n.Changes.Command)
	} else if n.Changes != nil {
		if request.Which, request.Command = table.Written, snapshot.Command(n.Changes.Command); n.Changes.Deleted {
			request.Which = table.Deleted
		}
	}
	if s.tableID = id; s.low != nil {
		request.Lookup = &table.Lookup{Key: indexColumns(t, n.Lookup.Index), Low: s.low, High: s.high}
	}
	open := func() (*table.Scan, error) {
		// The store may wait for a commit, which needs no worker, so this one need not be freed.
		groups, err := s.Store.Scan(s.Task.Context(), request)
		if err == nil {
			s.Counters[n.ID].Stored.Add(groups.Rows())
		}
		return groups, err
	}
	if m := s.member; m != nil {
		shared := commonAt[sharedScan](m.team, step{n.ID, stepTables + uint64(t.Generation)})
		return s.scanGroups(func() (*table.RowGroup, *strides, error) { return shared.next(m, open) }, out)
	}
	groups, err := open()
	if err != nil {
		return err
	}
	defer groups.Close()
	return s.scanGroups(func() (*table.RowGroup, *strides, error) {
		group, err := groups.Next()
		return group, new(strides), err
	}, out)
}

// A scan in a team has a step for its join filters, and then one for each table.
const (
	stepFilters = iota
	stepTables
)

func (s *scanner) scanGroups(next func() (*table.RowGroup, *strides, error), out emit) (err error) {
	for {
		if s.group, s.strides, err = next(); err != nil || s.group == nil {
			return err
		}
		if err := s.scanGroup(out); err != nil {
			return err
		}
	}
}

func keyBatch(key []table.Column, rows [][]types.Value) *vector.Batch {
	b := &vector.Batch{}
	for _, col := range key[:len(rows[0])] {
		b.Cols = append(b.Cols, vector.New(col.Type.Class()))
	}
	for _, row := range rows {
		b.AppendValues(row...)
	}
	return b
}

func (s *scanner) awaitFilters() error {
	if len(s.node.Filters) == 0 {
		return nil
	}
	filters := make([]*joinfilter.Filter, len(s.node.Filters))
	for i := 0; i < len(filters) && s.leads(); i++ {
		parts, err := s.Port.AwaitFilter(s.node.Filters[i].Filter)
		if err == nil && parts != nil {
			filters[i], err = joinfilter.Merge(parts)
		}
		if err != nil {
			return err
		}
	}
	filters, err := fromLeader(s.member, step{s.node.ID, stepFilters}, filters)
	if err != nil {
		return err
	}
	for i, use := range s.node.Filters {
		filter := filters[i]
		if n := s.node; filter != nil && i == 0 && n.Lookup != nil && s.low == nil && len(filter.Words) > 0 {
			keys := &vector.Batch{Rows: len(filter.Words), Cols: []*vector.Vector{{Words: filter.Words}}}
			s.low, s.high = keys, keys
		}
		if filter != nil {
			s.sieves = append(s.sieves, &sieve{column: s.stored[use.Col], class: s.Plan.Types[use.Col].Class(), filter: filter.Share()})
		}
	}
	return nil
}

// maxSmallRows is the size of the largest group that is filtered without being encoded.
const maxSmallRows = 64

func (s *scanner) scanGroup(out emit) error {
	scanned := &s.Counters[s.node.ID].Scanned
	if s.small = nil; s.group.Rows <= maxSmallRows && s.group.Gathered() != nil {
		scanned.Add(int64(s.group.Rows))
		s.small = s.group.Gathered()
		return s.scanPiece(piece{count: s.group.Rows}, out)
	}
	if slices.ContainsFunc(s.sieves, func(v *sieve) bool { return v.excludes(s.group.Bounds(v.column)) }) {
		for from := s.strides.next(); from < s.group.Rows; from = s.strides.next() {
			scanned.Add(int64(min(strideRows, s.group.Rows-from)))
		}
		return s.check()
	}
	slices.SortStableFunc(s.sieves, func(a, b *sieve) int { return cmp.Compare(a.passRate(), b.passRate()) })
	for _, v := range s.sieves {
		if err := v.prepare(s.group); err != nil {
			return err
		}
	}
	unwanted := s.group.Unwanted()
	for from := s.strides.next(); from < s.group.Rows; from = s.strides.next() {
		if err := s.check(); err != nil {
			return err
		}
		n := min(strideRows, s.group.Rows-from)
		scanned.Add(int64(n))
		rows := s.without(unwanted, from, n, s.sift(from, n))
		if rows != nil {
			n = len(rows)
		}
		for at := 0; at < n; at += vector.BatchRows {
			p := piece{from: from + at, count: min(vector.BatchRows, n-at)}
			if rows != nil {
				p.from, p.rows = from, rows[at:at+p.count]
			}
			if err := s.scanPiece(p, out); err != nil {
				return err
			}
		}
	}
	return nil
}

// sift returns the rows of a stride that pass all sieves, or nil if none has been applied.
func (s *scanner) sift(from, n int) (rows vector.Selection) {
	s.rows = vector.Resize(s.rows, n)
	for _, v := range s.sieves {
		before := n
		if rows != nil {
			before = len(rows)
		}
		if v.apply == nil || before == 0 {
			continue
		}
		rows = v.apply(s.rows, from, n, rows)
		if v.seen, v.passed = v.seen+before, v.passed+len(rows); v.filter != nil {
			s.Counters[s.node.ID].Removed.Add(int64(before - len(rows)))
		}
	}
	return rows
}

// without drops from a stride's rows, which are all if nil, those that are marked in a bitmap of the group.
func (s *scanner) without(unwanted []uint64, from, n int, rows vector.Selection) vector.Selection {
	if unwanted == nil {
		return rows
	}
	unwanted = unwanted[from/64 : (from+n+63)/64]
	if !slices.ContainsFunc(unwanted, func(word uint64) bool { return word != 0 }) {
		return rows
	}
	if rows == nil {
		rows = s.rows[:n]
		for i := range rows {
			rows[i] = int32(i)
		}
	}
	kept := 0
	for _, row := range rows {
		rows[kept] = row
		kept += int(^unwanted[row/64] >> (row % 64) & 1)
	}
	return rows[:kept]
}

// piece is at most a batch of a row group: count rows from a place on, or the given ones counted from there.
type piece struct {
	from, count int
	rows        vector.Selection
}

func (s *scanner) scanPiece(p piece, out emit) error {
	for _, cond := range s.conds {
		if cond.sieved && s.small == nil {
			continue
		}
		if err := s.read(cond.inputs, cond.columns, p); err != nil {
			return err
		}
		passing, err := cond.predicate.Select(cond.inputs)
		if err != nil || len(passing) == 0 {
			return err
		}
		if p.rows != nil {
			for i, at := range passing {
				passing[i] = p.rows[at]
			}
		}
		p.rows, p.count = passing, len(passing)
	}
	if err := s.read(s.output, s.node.Output, p); err != nil {
		return err
	}
	return out(s.output)
}

func (s *scanner) read(into *vector.Batch, columns []logical.ColumnID, p piece) error {
	into.Rows = p.count
	for i, id := range columns {
		at, stored := s.stored[id]
		if !stored && s.node.Source[slices.Index(s.node.Cols, id)] == logical.TableIDColumn {
			into.Cols[i].Fill(types.IntValue(int64(s.tableID)), p.count)
			continue
		} else if !stored {
			into.Cols[i].Fill(types.IntValue(int64(s.Env.Segment)), p.count)
			continue
		}
		if s.small != nil {
			rows := p.rows
			if rows == nil {
				rows = vector.AllRows(p.count)
			}
			into.Cols[i].Gather(s.small.Cols[at], rows)
			continue
		}
		chunk, err := s.group.Chunk(at)
		switch {
		case err != nil:
			return err
		case p.rows == nil:
			chunk.Read(into.Cols[i], p.from, p.count)
		case int(p.rows[p.count-1]-p.rows[0]) == p.count-1:
			chunk.Read(into.Cols[i], p.from+int(p.rows[0]), p.count)
		default:
			chunk.ReadRows(into.Cols[i], p.from, p.rows)
		}
	}
	return nil
}
