package main

// tpch takes its data and queries from DuckDB's tpch extension.
var tpch = suite{
	name:        "tpch",
	title:       "TPC-H",
	generate:    "CALL dbgen(sf = %s)",
	listQueries: "SELECT query_nr, query FROM tpch_queries() ORDER BY query_nr",
	replicated:  []string{"nation", "region"},
}
