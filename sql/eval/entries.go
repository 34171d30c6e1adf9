package eval

import (
	"troupe/sql/logical"
	"troupe/sql/vector"
)

// entryCall computes a function once for each entry of its one varying argument's dictionary.
// Its results are a dictionary too, so that grouping and later calls gain as well.
type entryCall struct {
	dictionary *vector.Vector
	// rows counts those that have come with it. Until they outnumber its entries, they are cheaper to compute themselves.
	rows    int
	tried   bool
	results *vector.Vector
	out     vector.Vector
}

// needsRealRows reports whether e calls a user's function, which might never return for an entry that only excluded rows have.
func needsRealRows(e *logical.Expr) bool {
	return e.Kind == logical.KindCall && e.Function().IsRoutine()
}

// byEntry returns the result for some arguments, or nil if it must be computed row by row.
func (c *call) byEntry(args []*vector.Vector, rows int) *vector.Vector {
	at, e := c.varying, &c.entries
	if at < 0 || args[at].Dict == nil || args[at].Dict.HasNulls() || anyNulls(args) {
		return nil
	}
	if e.dictionary != args[at].Dict {
		e.dictionary, e.rows, e.tried, e.results = args[at].Dict, 0, false, nil
	}
	if e.rows += rows; !e.tried && (e.rows >= e.dictionary.Len()) {
		e.tried, e.results = true, c.forEntries(args, at)
	}
	if e.results == nil {
		return nil
	}
	e.out.LookUp(e.results, args[at].Codes)
	return &e.out
}

// forEntries returns nil if an entry raises an error, since that may belong only to excluded rows, or if the values grow large.
func (c *call) forEntries(args []*vector.Vector, at int) *vector.Vector {
	dictionary, results := args[at].Dict, vector.New(c.call.Result.Class())
	for from := 0; from < dictionary.Len(); from += vector.BatchRows {
		rows := min(vector.BatchRows, dictionary.Len()-from)
		some := make([]*vector.Vector, len(args))
		for i, arg := range args {
			if some[i] = vector.New(arg.Class); i == at {
				*some[i] = dictionary.View(from, from+rows)
			} else {
				some[i].Fill(arg.Value(0), rows)
			}
		}
		c.call.Room = vector.BatchBytes / 4
		if c.runKernel(some, rows) != nil || len(results.Heap)+c.call.Out.SpanBytes() > vector.BatchBytes/4 {
			return nil
		}
		results.Append(c.call.Out)
	}
	return results
}
