package table

// Size is what a generation holds on one segment, counting the rows of unfinished transactions.
type Size struct {
	_ struct{} `cbor:",toarray"`

	// Bytes is the size of its column chunks on disk, and of its row store's values.
	Bytes int64
	// Rows includes DeadRows, which no snapshot sees and which a rewrite will drop.
	Rows, DeadRows int64
}

// Sizes returns that of each of some generations.
func (s *Store) Sizes(generations []Generation) []Size {
	sizes := make([]Size, len(generations))
	for i, generation := range generations {
		s.mu.RLock()
		t := s.tables[generation]
		s.mu.RUnlock()
		if t != nil {
			sizes[i] = t.size()
		}
	}
	return sizes
}

func (t *table) size() (size Size) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	for _, g := range t.groups {
		if g.file != nil && g.file.by != nil && g.file.by.undone() {
			continue // The file is about to be removed.
		} else if g.file != nil {
			size.Bytes += g.stored.DiskBytes()
		} else {
			size.Bytes += int64(usedBytes(g.block))
		}
		size.Rows, size.DeadRows = size.Rows+int64(g.rows), size.DeadRows+int64(g.deadRows)
	}
	return size
}

// Rows returns how many the scan has yet to look at.
func (s *Scan) Rows() (rows int64) {
	if s.table == nil {
		return 0
	}
	s.table.mu.RLock()
	defer s.table.mu.RUnlock()
	for _, g := range s.groups {
		rows += int64(g.rows)
	}
	return rows
}
