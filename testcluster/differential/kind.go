package differential

import (
	"fmt"
	"slices"
)

// kind is a group of types that can stand in for one another.
type kind int

const (
	integer kind = iota
	decimal
	float
	text
	padded
	date
	timestamp
	interval
	boolean
	array
	document
)

var kinds = [...]struct {
	types []string
	// values are few, so that keys meet, and hold equal values that are spelled differently.
	values []string
	// peers are the other kinds that it can be compared with.
	peers []kind
}{
	integer:   {[]string{"int4", "int4", "int2", "int8"}, []string{"0", "1", "2", "3", "4", "5", "-1", "7", "-3", "12", "20", "100"}, []kind{decimal, float}},
	decimal:   {[]string{"numeric", "numeric(12, 2)"}, []string{"0", "1", "1.00", "2.0", "2.5", "2.50", "3", "-1", "0.25", "5.000", "7", "NaN"}, []kind{integer, float}},
	float:     {[]string{"float8", "float4"}, []string{"0", "1", "-0", "2", "2.5", "3", "-1", "0.25", "5", "NaN", "Infinity"}, []kind{integer, decimal}},
	text:      {[]string{"text", "varchar(20)"}, []string{"a", "b", "", "ab", "a ", "B", "é", "1", "2", "a long text 1", "a long text 2"}, []kind{padded}},
	padded:    {[]string{"char(4)", "char(7)"}, []string{"a", "b", "", "ab", " a", "B", "é", "1"}, []kind{text}},
	date:      {[]string{"date"}, []string{"2000-01-01", "2000-01-02", "1999-12-31", "2000-02-29", "2024-01-31", "1970-01-01"}, []kind{timestamp}},
	timestamp: {[]string{"timestamp"}, []string{"2000-01-01", "2000-01-02", "2000-01-01 12:00", "1999-12-31 23:59:59.5", "2024-01-31"}, []kind{date}},
	interval:  {[]string{"interval"}, []string{"1 day", "24 hours", "0", "-1 day", "12 hours", "2 days", "90 minutes"}, nil},
	boolean:   {[]string{"boolean"}, []string{"true", "false"}, nil},
	array:     {[]string{"_int4"}, []string{"{}", "{ 1}", "{1,2}", "{2,1}", "{1,NULL}", "{NULL}", "{0,0,3}", "[0:1]={1,2}"}, nil},
	document:  {[]string{"jsonb"}, []string{"null", "1", "true", `"a"`, "[]", "[1, 2]", `[2, "a"]`, "{}", `{"a": 1}`, `{"b": [1], "a": 2}`}, nil},
}

// widest returns the type that holds every value of a kind.
func widest(k kind) string {
	switch k {
	case integer:
		return "int8"
	case padded:
		return "char(7)"
	}
	return kinds[k].types[0]
}

func (g *Generator) kind() kind {
	if g.chance(50) {
		return integer
	}
	return kind(g.random.IntN(len(kinds)))
}

func (g *Generator) kinds(most int) []kind {
	chosen := make([]kind, g.between(1, most))
	for i := range chosen {
		chosen[i] = g.kind()
	}
	return chosen
}

// peer returns a kind that can be compared with k: mostly k itself.
func (g *Generator) peer(k kind) kind {
	if len(kinds[k].peers) > 0 && g.chance(20) {
		return pick(g, kinds[k].peers)
	}
	return k
}

func (g *Generator) peers(of []kind) []kind {
	peers := slices.Clone(of)
	for i, k := range of {
		peers[i] = g.peer(k)
	}
	return peers
}

func (g *Generator) literal(k kind) string {
	if len(g.params) > 0 && g.chance(80) {
		g.params = append(g.params, parameter{k, pick(g, kinds[k].types)})
		return fmt.Sprint("$", len(g.params))
	}
	if g.chance(4) {
		return "NULL::" + kinds[k].types[0]
	}
	value := pick(g, kinds[k].values)
	if k == integer && g.chance(80) {
		return "(" + value + ")"
	}
	return fmt.Sprintf("'%s'::%s", value, pick(g, kinds[k].types))
}
