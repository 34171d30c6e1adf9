package spill

import (
	"slices"
	"sort"

	"troupe/sql/vector"
)

// cachedPages serves a few places that each move forward, such as the ends of a window's frames.
const cachedPages = 8

// Reader finds rows of a finished spool by their numbers.
type Reader struct {
	spool *Spool
	// cache has the page that was used last first.
	cache []*cachedPage
	picks vector.Selection
}

type cachedPage struct {
	loadedPage
	from, to int
}

// Reader returns a new reader.
func (s *Spool) Reader() *Reader { return &Reader{spool: s} }

// Rows returns how many rows there are.
func (r *Reader) Rows() int { return r.spool.rows }

// Find returns a batch that has a row, and the number of its first row. It is valid until the next call.
func (r *Reader) Find(row int) (b *vector.Batch, first int, err error) {
	pages := r.spool.pages
	if len(pages) == 0 {
		return r.spool.tail, 0, nil
	}
	at := slices.IndexFunc(r.cache, func(p *cachedPage) bool { return row >= p.from && row < p.to })
	if at < 0 {
		if len(r.cache) < cachedPages {
			r.cache = append(r.cache, new(cachedPage))
		}
		at = len(r.cache) - 1
		number, p := sort.Search(len(pages), func(i int) bool { return row < pages[i].end }), r.cache[at]
		err = r.spool.load(number, &p.loadedPage)
		p.from, p.to = pages[number].end-p.rows.Rows, pages[number].end
	}
	p := r.cache[at]
	copy(r.cache[1:], r.cache[:at])
	r.cache[0] = p
	return &p.rows, p.from, err
}

// Gather sets out to some rows of a column, with a NULL for each vector.NoRow.
func (r *Reader) Gather(out *vector.Vector, column int, rows vector.Selection) error {
	if all := r.spool.InMemory(); all != nil {
		out.GatherOrNull(all.Cols[column], rows)
		return nil
	}
	for out.Reset(0); len(rows) > 0; {
		if rows[0] == vector.NoRow {
			out.AppendNull()
			rows = rows[1:]
			continue
		}
		b, first, err := r.Find(int(rows[0]))
		if err != nil {
			return err
		}
		for r.picks = r.picks[:0]; len(rows) > 0 && int(rows[0]) >= first && int(rows[0]) < first+b.Rows; rows = rows[1:] {
			r.picks = append(r.picks, rows[0]-int32(first))
		}
		out.AppendRows(b.Cols[column], r.picks)
	}
	return nil
}
