package exec

import (
	"cmp"

	"troupe/slices/plan"
	"troupe/slices/spill"
	"troupe/sql/eval"
	"troupe/sql/logical"
	"troupe/sql/vector"
)

const maxJoinPartitions = 64

// spilledJoin is a join whose right input does not fit in memory. It divides both inputs by their keys
// until the parts fit. Where that cannot help, it hashes a chunk at a time and probes each with all rows.
type spilledJoin struct {
	*QE
	node *plan.Node
	out  emit
	// keys divide the rows. unkeyed, if set, has hashed rows that belong in every part.
	keys    []plan.JoinKey
	unkeyed *spill.Spool
}

// start divides a join that has only the keys of its Test, such as NOT IN, by those.
// A row with a NULL among them may decide the Test for any row of the other input, and so is set aside to meet them all.
func (j spilledJoin) start(probe source, hashed *spill.Spool) error {
	n := j.node
	if len(n.JoinKeys) > 0 || len(n.TestKeys) == 0 {
		return j.run(probe, hashed, 0)
	}
	file := j.newFile(n)
	defer file.Close()
	left, right := keyColumns(n.TestKeys)
	keyed, unkeyedProbe := file.NewSpool(j.Plan.TypesOf(n.Inputs[1].Output)), file.NewSpool(j.Plan.TypesOf(n.Input().Output))
	j.keys, j.unkeyed = n.TestKeys, file.NewSpool(j.Plan.TypesOf(n.Inputs[1].Output))
	if err := cmp.Or(j.withoutNulls(j.reading(hashed), n.Inputs[1].Output, right, j.unkeyed)(keyed.Append), keyed.Finish()); err != nil {
		return err
	}
	if err := j.run(j.withoutNulls(probe, n.Input().Output, left, unkeyedProbe), keyed, 0); err != nil || unkeyedProbe.Rows() == 0 {
		return err
	}
	return j.inChunks(unkeyedProbe, keyed)
}

// withoutNulls returns the rows that have no NULL in some keys, and writes the others aside.
func (j spilledJoin) withoutNulls(rows source, layout eval.Layout, keys []logical.ColumnID, aside *spill.Spool) source {
	return func(out emit) error {
		picker, buffer := newPicker(layout, keys), j.newBatch(layout)
		var whole, partly vector.Selection
		err := rows(func(b *vector.Batch) error {
			whole, partly = whole[:0], partly[:0]
			for keys, row := picker.from(b), int32(0); row < int32(b.Rows); row++ {
				if mayBeUnknown(keys, row) {
					partly = append(partly, row)
				} else {
					whole = append(whole, row)
				}
			}
			if err := aside.AppendRows(b, partly); err != nil || len(whole) == 0 {
				return err
			}
			return out(subset(buffer, b, whole))
		})
		return cmp.Or(err, aside.Finish())
	}
}

// overflow returns how many times larger some rows would be, once hashed, than the memory that there is.
func (j spilledJoin) overflow(hashed *spill.Spool) float64 {
	// Buffers double as they grow.
	return float64(2*hashed.FlatBytes()+indexBytesPerRow*int64(hashed.Rows())) / float64(max(j.reserve(j.node).Room(), 1))
}

func (j spilledJoin) run(probe source, hashed *spill.Spool, level int) error {
	n, file := j.node, j.newFile(j.node)
	defer file.Close()
	count := 1
	if len(j.keys) > 0 {
		count = int(min(2+2*j.overflow(hashed), maxJoinPartitions))
	}
	left, right := keyColumns(j.keys)
	probes := file.NewPartitions(j.Plan.TypesOf(n.Input().Output), eval.Layout(n.Input().Output).Positions(left), count, level)
	parts := []*spill.Spool{hashed}
	if count > 1 {
		divided := file.NewPartitions(j.Plan.TypesOf(n.Inputs[1].Output), eval.Layout(n.Inputs[1].Output).Positions(right), count, level)
		if err := cmp.Or(j.reading(hashed)(divided.Append), divided.Finish()); err != nil {
			return err
		}
		parts = divided.Spools
	}
	err := cmp.Or(probe(probes.Append), probes.Finish())
	for i := 0; i < count && err == nil; i++ {
		// A part that has most of the rows is mostly one key.
		if part := parts[i]; part.Pages() > 1 && part.Rows() < hashed.Rows()/4*3 && j.overflow(part) > 1 {
			err = j.run(j.reading(probes.Spools[i]), part, level+1)
		} else {
			err = j.inChunks(probes.Spools[i], part)
		}
	}
	return err
}

func (j spilledJoin) inChunks(probe, hashed *spill.Spool) error {
	memory := j.reserve(j.node)
	defer memory.Release()
	var earlier *verdicts
	next, left := hashed.Cursor(), hashed.Rows()
	if j.unkeyed != nil {
		next, left = chain(next, j.unkeyed.Cursor()), left+j.unkeyed.Rows()
	}
	for {
		rows := j.newBatch(j.node.Inputs[1].Output)
		for memory.Release(); left > 0; {
			b, err := next()
			if err != nil {
				return err
			}
			rows.Append(b)
			if left -= b.Rows; !memory.Fit(rows.SizeBytes() + indexBytesPerRow*int64(rows.Rows)) {
				break
			}
		}
		if earlier == nil && left > 0 {
			earlier = newVerdicts(probe.Rows())
		}
		memory.Set(rows.SizeBytes())
		if err := j.joinChunk(probe, rows, earlier, left > 0); err != nil || left == 0 {
			return err
		}
	}
}

// chain returns the batches of one cursor, and then those of another.
func chain(first, second func() (*vector.Batch, error)) func() (*vector.Batch, error) {
	return func() (*vector.Batch, error) {
		if b, err := first(); b != nil || err != nil {
			return b, err
		}
		return second()
	}
}

func (j spilledJoin) joinChunk(probe *spill.Spool, rows *vector.Batch, earlier *verdicts, more bool) error {
	table, err := j.newHashJoin(j.node, rows, nil)
	defer table.release()
	if err != nil {
		return err
	}
	if table.earlier = earlier; earlier != nil {
		earlier.next, earlier.more = 0, more
	}
	return table.probeAll(j.reading(probe), j.out)
}

// verdicts remembers, from one chunk to the next, which probing rows have matched and which might have.
type verdicts struct {
	matched, unknown []uint64
	// next is the number of the first row of the probing batch, and more says that another chunk follows.
	next int
	more bool
}

func newVerdicts(rows int) *verdicts {
	return &verdicts{matched: make([]uint64, rows/64+1), unknown: make([]uint64, rows/64+1)}
}

// merge makes each flag of the probing batch, and its bit, true if either is.
func (v *verdicts) merge(flags []bool, bits []uint64) {
	for i := range flags {
		row := v.next + i
		if flags[i] = flags[i] || bits[row/64]>>(row%64)&1 != 0; flags[i] {
			bits[row/64] |= 1 << (row % 64)
		}
	}
}
