package main

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// A cell is a value in PostgreSQL's text format.
type cell struct {
	text string
	null bool
}

func (c cell) String() string {
	if c.null {
		return "NULL"
	}
	return strconv.Quote(c.text)
}

type row []cell

// An answer describes every right result of a query. Rows that tie under ORDER BY may come in any
// order, and a LIMIT that cuts through a tie may keep any of its rows.
type answer struct {
	columns     []string
	approximate []bool       // Per column: it holds decimals or floats.
	floating    map[int]bool // Has the columns that DuckDB computes in floating point.
	rows        []row        // In order, and not cut by LIMIT.
	count       int          // The rows left by LIMIT.
	sortKeys    []int        // With none, all rows tie.
	strictOrder bool         // No rows tie.
}

// check returns the first difference between got and a right result.
func (a *answer) check(got []row) error {
	if len(got) > 0 && len(got[0]) != len(a.columns) {
		return fmt.Errorf("got %d columns, want %d", len(got[0]), len(a.columns))
	}
	shared := min(len(got), a.count)
	for start := 0; start < shared; {
		end := start + 1
		for end < len(a.rows) && a.tied(a.rows[start], a.rows[end]) {
			end++
		}
		if i, want := a.firstStray(got[start:min(end, shared)], a.rows[start:end]); want != nil {
			return fmt.Errorf("row %d, column %s (got %d rows, want %d):\n  got  %v\n  want %v",
				start+i+1, a.columns[a.differingColumn(got[start+i], want)], len(got), a.count, got[start+i], want)
		}
		start = end
	}
	switch {
	case len(got) < a.count:
		return fmt.Errorf("got %d rows, want %d", len(got), a.count)
	case len(got) > a.count:
		return fmt.Errorf("got %d rows, want %d; the first extra is %v", len(got), a.count, got[a.count])
	}
	return nil
}

func (a *answer) tied(x, y row) bool {
	return !a.strictOrder && !slices.ContainsFunc(a.sortKeys, func(k int) bool { return x[k] != y[k] })
}

// firstStray pairs each row of got with its own row of tie, which has at least as many. It returns
// the index of the first row with no partner and the likeliest row in its place, or a nil row.
func (a *answer) firstStray(got, tie []row) (int, row) {
	unpaired := map[string][]row{}
	for _, r := range tie {
		key := a.exactPart(r)
		unpaired[key] = append(unpaired[key], r)
	}
	for i, r := range got {
		key := a.exactPart(r)
		candidates := unpaired[key]
		if j := slices.IndexFunc(candidates, func(want row) bool { return a.differingColumn(r, want) < 0 }); j >= 0 {
			unpaired[key] = slices.Delete(candidates, j, j+1)
			continue
		}
		if len(candidates) > 0 {
			return i, candidates[0]
		}
		for _, want := range tie {
			if left := unpaired[a.exactPart(want)]; len(left) > 0 {
				return i, left[0]
			}
		}
	}
	return 0, nil
}

// exactPart joins the cells that must match to the letter, so that pairing a large tie is not quadratic.
func (a *answer) exactPart(r row) string {
	var key strings.Builder
	for i, c := range r {
		if !a.approximate[i] {
			key.WriteString(c.String())
		}
	}
	return key.String()
}

// differingColumn returns the first column in which the rows differ, or -1.
func (a *answer) differingColumn(got, want row) int {
	for i := range want {
		if got[i] != want[i] && (!a.approximate[i] || !sameNumber(got[i], want[i])) && (!a.floating[i] || !roundedUp(got[i], want[i])) {
			return i
		}
	}
	return -1
}

var (
	halfCent  = big.NewRat(1, 200)
	millionth = big.NewRat(1, 1_000_000)
)

// sameNumber asks for agreement to the cent. A cent says little of a ratio such as 0.0344, so it
// also asks for six significant digits. Both engines give at least fifteen.
func sameNumber(got, want cell) bool {
	g, gotNumber := new(big.Rat).SetString(got.text)
	w, wantNumber := new(big.Rat).SetString(want.text)
	if !gotNumber || !wantNumber {
		return false
	}
	difference := g.Abs(g.Sub(g, w))
	return difference.Cmp(halfCent) < 0 && difference.Cmp(w.Abs(w.Mul(w, millionth))) <= 0
}

// roundedUp reports whether both are whole cents, and got is one further from zero. A quotient such as 23/40
// is just under its half cent in floating point, so DuckDB rounds it down where PostgreSQL's numeric rounds up.
func roundedUp(got, want cell) bool {
	g, gotNumber := new(big.Rat).SetString(got.text)
	w, wantNumber := new(big.Rat).SetString(want.text)
	cent := big.NewRat(1, 100)
	return gotNumber && wantNumber && strings.LastIndex(got.text, ".") == len(got.text)-3 && g.Sign()*w.Sign() >= 0 &&
		g.Sub(g.Abs(g), w.Abs(w)).Cmp(cent) == 0
}
