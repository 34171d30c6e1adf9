package main

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

type table struct {
	name         string
	columns      []string // Their definitions, in SQL.
	distribution string
	csvPath      string
}

// readTables describes the tables in DuckDB's catalog, whose CSV files are in dir.
func readTables(ctx context.Context, duck *sql.DB, s suite, dir string) ([]table, error) {
	rows, err := duck.QueryContext(ctx, `
		SELECT table_name, column_name, data_type, is_nullable FROM duckdb_columns()
		WHERE NOT internal ORDER BY table_name, column_index`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var tables []table
	for rows.Next() {
		var name, column, columnType string
		var nullable bool
		if err := rows.Scan(&name, &column, &columnType, &nullable); err != nil {
			return nil, err
		}
		if len(tables) == 0 || tables[len(tables)-1].name != name {
			distribution := "BY (" + quoteName(cmp.Or(s.keys[name], column)) + ")"
			if slices.Contains(s.replicated, name) {
				distribution = "REPLICATED"
			}
			tables = append(tables, table{name: name, distribution: distribution, csvPath: filepath.Join(dir, name+".csv")})
		}
		definition := quoteName(column) + " " + columnType
		if !nullable {
			definition += " NOT NULL"
		}
		t := &tables[len(tables)-1]
		t.columns = append(t.columns, definition)
	}
	return tables, rows.Err()
}

// create is the table's definition for PostgreSQL.
func (t table) create() string {
	return fmt.Sprintf("CREATE TABLE %s (\n    %s\n)", quoteName(t.name), strings.Join(t.columns, ",\n    "))
}

// createDistributed is the table's definition for Troupe.
func (t table) createDistributed() string { return t.create() + " DISTRIBUTED " + t.distribution }

func quoteName(name string) string   { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
func quoteString(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
