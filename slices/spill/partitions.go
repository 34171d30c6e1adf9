package spill

import (
	"troupe/sql/types"
	"troupe/sql/vector"
)

// Partitions divides rows so that equal keys meet, and keeps their order.
type Partitions struct {
	Spools []*Spool
	keys   []int
	level  int

	keyColumns []*vector.Vector
	hashes     []uint64
	routed     []vector.Selection
}

// NewPartitions returns count empty partitions, by the columns at some positions. Each level
// divides in its own way, so that a partition can be divided again.
func (f *File) NewPartitions(columns []types.Type, keys []int, count, level int) *Partitions {
	p := &Partitions{keys: keys, level: level, routed: make([]vector.Selection, count)}
	for range count {
		p.Spools = append(p.Spools, f.NewSpool(columns))
	}
	return p
}

// Append adds a copy of some rows.
func (p *Partitions) Append(b *vector.Batch) error {
	p.keyColumns, p.hashes = p.keyColumns[:0], vector.Resize(p.hashes, b.Rows)
	for _, at := range p.keys {
		p.keyColumns = append(p.keyColumns, b.Cols[at])
	}
	vector.Hash(p.hashes, p.keyColumns)
	for row, hash := range p.hashes {
		to := vector.HashWord(int64(hash)+int64(p.level)) >> 32 * uint64(len(p.routed)) >> 32
		p.routed[to] = append(p.routed[to], int32(row))
	}
	for i, rows := range p.routed {
		if p.routed[i] = rows[:0]; len(rows) == 0 {
			continue
		}
		if err := p.Spools[i].AppendRows(b, rows); err != nil {
			return err
		}
	}
	return nil
}

// Finish ends the writing.
func (p *Partitions) Finish() error {
	for _, s := range p.Spools {
		if err := s.Finish(); err != nil {
			return err
		}
	}
	return nil
}
