package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"

	"troupe/actors/coordinator"
	"troupe/ops/dev"
)

const connectTimeout = 10 * time.Second

// target is the cluster that a command talks to, and the form of its output.
type target struct {
	dsn, dir string
	json     bool
}

func (t *target) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&t.dsn, "dsn", "", "a connection string (default the PG* variables, or else the cluster of \"troupe dev\")")
	cmd.Flags().StringVar(&t.dir, "data", "", "the data folder of a cluster on this machine")
	cmd.Flags().BoolVar(&t.json, "json", false, "print JSON")
	cmd.MarkFlagsMutuallyExclusive("dsn", "data")
}

func (t *target) connect(ctx context.Context) (*pgx.Conn, error) {
	dsn, dir := t.dsn, t.dir
	if dsn+dir+os.Getenv("PGHOST")+os.Getenv("PGPORT")+os.Getenv("PGSERVICE") == "" {
		dir = defaultDataDir()
	}
	if dir != "" {
		access, err := dev.ReadAccess(dir)
		if errors.Is(err, os.ErrNotExist) {
			return nil, fmt.Errorf("no cluster has been started in %s; run \"troupe dev\", or name another with --data or --dsn", dir)
		} else if err != nil {
			return nil, err
		}
		dsn = access.URL()
	} else if dsn == "" {
		dsn = unlessSet("PGHOST", "host="+dev.Host) + unlessSet("PGUSER", " user="+dev.Superuser) + unlessSet("PGDATABASE", " dbname="+coordinator.FirstDatabase)
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	return pgx.Connect(ctx, dsn)
}

// unlessSet returns a default, unless the environment has its own.
func unlessSet(variable, setting string) string {
	if os.Getenv(variable)+os.Getenv("PGSERVICE") != "" {
		return ""
	}
	return setting
}

func hangUp(conn *pgx.Conn) { _ = conn.Close(context.Background()) } // The command has its answer already.

// fetch runs a query, and returns its rows as structs with a field for each column.
func fetch[Row any](ctx context.Context, conn *pgx.Conn, query string) ([]Row, error) {
	rows, _ := conn.Query(ctx, query) // The rows carry any error.
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Row])
}
