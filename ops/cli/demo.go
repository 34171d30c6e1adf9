package cli

import (
	"context"
	_ "embed"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/cobra"

	"troupe/ops/host"
	"troupe/sql/sqlerr"
)

//go:embed demo.sql
var demoScript string

const demoQuery = `select r.name as region, count(*) as sales, sum(s.amount) as revenue
from demo.sale s
join demo.customer c on c.id = s.customer
join demo.region r on r.id = c.region
where s.day >= date '2025-10-01'
group by r.name
order by revenue desc;`

// showDemo loads the sample warehouse, unless it is there, and runs a query on it.
func showDemo(ctx context.Context, cmd *cobra.Command, access host.Access) error {
	conn, err := pgx.Connect(ctx, access.URL())
	if err != nil {
		return err
	}
	defer hangUp(conn)
	var refused *pgconn.PgError
	if _, err := conn.Exec(ctx, demoScript); err != nil && (!errors.As(err, &refused) || refused.Code != string(sqlerr.DuplicateSchema)) {
		return err
	}
	results, err := conn.PgConn().Exec(ctx, demoQuery+"explain (costs off) "+demoQuery).ReadAll()
	if err != nil {
		return err
	}
	rows := [][]string{nil}
	for _, field := range results[0].FieldDescriptions {
		rows[0] = append(rows[0], field.Name)
	}
	for _, row := range results[0].Rows {
		var cells []string
		for _, cell := range row {
			cells = append(cells, string(cell))
		}
		rows = append(rows, cells)
	}
	cmd.Printf("The schema demo holds a sample warehouse. A query on it:\n\n%s\n\n%s\nIts plan:\n\n", demoQuery, table("  ", rows))
	for _, row := range results[1].Rows {
		cmd.Printf("  %s\n", row[0])
	}
	cmd.Println()
	return nil
}
