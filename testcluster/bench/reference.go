package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"
)

// fetchDuck runs a query on DuckDB and fetches every row.
func fetchDuck(ctx context.Context, duck *sql.DB, text string) (columns []string, result [][]any, err error) {
	rows, err := duck.QueryContext(ctx, text)
	if err != nil {
		return nil, nil, err
	}
	defer rows.Close()
	if columns, err = rows.Columns(); err != nil {
		return nil, nil, err
	}
	columnTypes, err := rows.ColumnTypes()
	if err != nil {
		return nil, nil, err
	}
	targets := make([]any, len(columns))
	for rows.Next() {
		row := make([]any, len(columns))
		for i := range row {
			targets[i] = &row[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return nil, nil, err
		}
		for i, value := range row {
			// A timestamp at midnight could not be told from a date later.
			if moment, isTime := value.(time.Time); isTime && columnTypes[i].DatabaseTypeName() != "DATE" {
				row[i] = moment.Format(time.DateTime)
			}
		}
		result = append(result, row)
	}
	return columns, result, rows.Err()
}

// referenceAnswer asks DuckDB what a query may return. Unless ties are ruled out, that takes all its rows, whatever its LIMIT.
func referenceAnswer(ctx context.Context, duck *sql.DB, text string, noTies bool) (*answer, error) {
	columns, rows, err := fetchDuck(ctx, duck, text)
	if err != nil {
		return nil, err
	}
	tail, err := parseTail(ctx, duck, text)
	if err != nil {
		return nil, err
	}
	a := &answer{columns: columns, count: len(rows), approximate: make([]bool, len(columns)), floating: map[int]bool{}}
	a.sortKeys, a.strictOrder = tail.sortKeys(columns)
	if tail.withoutLimit != "" && !noTies {
		if _, rows, err = fetchDuck(ctx, duck, tail.withoutLimit); err != nil {
			return nil, err
		}
	}
	for _, values := range rows {
		r := make(row, len(values))
		for i, v := range values {
			var approximate bool
			if r[i], approximate, err = duckCell(v); err != nil {
				return nil, fmt.Errorf("column %s: %w", columns[i], err)
			}
			a.approximate[i] = a.approximate[i] || approximate
			if _, isFloat := v.(float64); isFloat {
				a.floating[i] = true
			}
		}
		a.rows = append(a.rows, r)
	}
	return a, nil
}

// duckCell writes a value as PostgreSQL would, and says whether its last digits may differ there.
func duckCell(value any) (c cell, approximate bool, err error) {
	switch v := value.(type) {
	case nil:
		return cell{null: true}, false, nil
	case string, int8, int16, int32, int64, *big.Int:
		return cell{text: fmt.Sprint(v)}, false, nil
	case bool:
		return cell{text: strconv.FormatBool(v)[:1]}, false, nil
	case time.Time:
		return cell{text: v.Format(time.DateOnly)}, false, nil
	case duckdb.Decimal:
		return cell{text: v.String()}, true, nil
	case float64:
		return cell{text: strconv.FormatFloat(v, 'f', -1, 64)}, true, nil
	}
	return cell{}, false, fmt.Errorf("cannot compare values of type %T", value)
}

// A queryTail is a query's outermost ORDER BY and LIMIT, as DuckDB's parser reads them.
type queryTail struct {
	orders       []orderItem
	withoutLimit string // The query with no LIMIT; empty if it has none, or has an OFFSET.
}

type orderItem struct {
	Expression struct {
		ColumnNames []string `json:"column_names"`
		Literal     struct{ Text string }
	}
}

func parseTail(ctx context.Context, duck *sql.DB, text string) (queryTail, error) {
	var tree string
	if err := duck.QueryRowContext(ctx, "SELECT json_serialize_sql(?::varchar)::varchar", text).Scan(&tree); err != nil {
		return queryTail{}, err
	}
	var parsed struct {
		Statements []struct {
			Node struct{ Modifiers []json.RawMessage }
		}
	}
	if err := json.Unmarshal([]byte(tree), &parsed); err != nil {
		return queryTail{}, err
	}
	if len(parsed.Statements) != 1 {
		return queryTail{}, fmt.Errorf("expected one SELECT, got %s", tree)
	}
	var tail queryTail
	modifiers := parsed.Statements[0].Node.Modifiers
	for i, raw := range modifiers {
		var modifier struct {
			Type   string
			Orders []orderItem
			Offset *struct{}
		}
		if err := json.Unmarshal(raw, &modifier); err != nil {
			return queryTail{}, err
		}
		tail.orders = append(tail.orders, modifier.Orders...)
		if modifier.Type != "LIMIT_MODIFIER" || modifier.Offset != nil {
			continue
		}
		// A modifier holds its place in the query's text, so it occurs once in the tree.
		if i > 0 {
			raw = append([]byte(","), raw...)
		}
		unlimited := strings.Replace(tree, string(raw), "", 1)
		if err := duck.QueryRowContext(ctx, "SELECT json_deserialize_sql(?::varchar::json)", unlimited).Scan(&tail.withoutLimit); err != nil {
			return queryTail{}, err
		}
	}
	return tail, nil
}

// sortKeys finds the ORDER BY items among the output columns. If one is neither a column's plain
// name nor its position, ties cannot be seen in the output, and the order is strict.
func (t queryTail) sortKeys(columns []string) (keys []int, strict bool) {
	for _, item := range t.orders {
		key := -1
		if names := item.Expression.ColumnNames; len(names) == 1 {
			key = slices.IndexFunc(columns, func(c string) bool { return strings.EqualFold(c, names[0]) })
		} else if position, err := strconv.Atoi(item.Expression.Literal.Text); err == nil {
			key = position - 1
		}
		if key < 0 || key >= len(columns) {
			return nil, true
		}
		keys = append(keys, key)
	}
	return keys, false
}
