package main

import (
	_ "embed"
	"strings"
)

// tpch takes its data and queries from DuckDB's tpch extension.
var tpch = suite{
	name:        "tpch",
	title:       "TPC-H",
	generate:    "CALL dbgen(sf = SCALE)",
	listQueries: "SELECT query_nr, query FROM tpch_queries() ORDER BY query_nr",
	replicated:  []string{"nation", "region"},
}

// tpcds takes them from the tpcds extension. Sales and returns are distributed by item, on which they join.
var tpcds = suite{
	name:        "tpcds",
	title:       "TPC-DS",
	generate:    "CALL dsdgen(sf = SCALE)",
	listQueries: "SELECT query_nr, query FROM tpcds_queries() ORDER BY query_nr",
	replicated: []string{
		"call_center", "catalog_page", "date_dim", "household_demographics", "income_band", "promotion", "reason",
		"ship_mode", "store", "time_dim", "warehouse", "web_page", "web_site",
	},
	keys: map[string]string{
		"store_sales": "ss_item_sk", "store_returns": "sr_item_sk", "catalog_sales": "cs_item_sk", "catalog_returns": "cr_item_sk",
		"web_sales": "ws_item_sk", "web_returns": "wr_item_sk", "inventory": "inv_item_sk",
	},
}

var (
	//go:embed events.sql
	eventsTable string
	//go:embed events_queries.sql
	eventsQueries string
)

// flat is one wide table of made-up web events, with a query on each line of its file.
var flat = suite{
	name:        "flat",
	title:       "The flat table",
	generate:    eventsTable,
	noTies:      true,
	listQueries: "SELECT n, query FROM unnest(string_split(" + quoteString(strings.TrimSpace(eventsQueries)) + ", chr(10))) WITH ORDINALITY AS listed(query, n) ORDER BY n",
}
