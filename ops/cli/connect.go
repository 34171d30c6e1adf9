package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/cobra"

	"troupe/actors/coordinator"
	"troupe/ops/dev"
	"troupe/ops/host"
	"troupe/sql/sqlerr"
)

const (
	// connectTimeout is for each host.
	connectTimeout = 5 * time.Second
	// A long command outlasts a failover: it tries again at every pollInterval, and gives up after so long in vain.
	failoverPatience = 45 * time.Second
	pollInterval     = 200 * time.Millisecond
)

// target is the cluster that a command talks to, and the form of its output.
type target struct {
	dsn, dir string
	json     bool
}

func (t *target) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&t.dsn, "dsn", "", "a connection string (default the PG* variables, or else the cluster of \"troupe dev\")")
	cmd.Flags().StringVar(&t.dir, "data", "", "a data folder of the cluster, or the folder that \"troupe init\" made")
	cmd.Flags().BoolVar(&t.json, "json", false, "print JSON")
	cmd.MarkFlagsMutuallyExclusive("dsn", "data")
}

func (t *target) config() (*pgx.ConnConfig, error) {
	dsn, dir := t.dsn, t.dir
	if dsn+dir+os.Getenv("PGHOST")+os.Getenv("PGPORT")+os.Getenv("PGSERVICE") == "" {
		dir = defaultDataDir()
	}
	if dir != "" {
		access, err := host.ReadAccess(dir)
		if errors.Is(err, os.ErrNotExist) {
			return nil, fmt.Errorf("no cluster has been started in %s; run \"troupe dev\", or name another with --data or --dsn", dir)
		} else if err != nil {
			return nil, err
		}
		dsn = access.URL()
	} else if dsn == "" {
		dsn = unlessSet("PGHOST", "host="+dev.Host) + unlessSet("PGUSER", " user="+host.Superuser) + unlessSet("PGDATABASE", " dbname="+coordinator.FirstDatabase)
	}
	return pgx.ParseConfig(dsn)
}

func (t *target) connect(ctx context.Context) (*pgx.Conn, error) { return t.connectTo(ctx, "", nil) }

// connectTo opens a session in a database, or the usual one, that no cluster-wide setting gets in the way of.
func (t *target) connectTo(ctx context.Context, database string, notice pgconn.NoticeHandler) (*pgx.Conn, error) {
	config, err := t.config()
	if err != nil {
		return nil, err
	}
	config.Database, config.OnNotice = cmp.Or(database, config.Database), notice
	for name, value := range map[string]string{
		"statement_timeout": "0", "lock_timeout": "0", "statement_mem": "0", "temp_file_limit": "-1", "client_min_messages": "notice",
		"default_transaction_read_only": "off", "default_transaction_isolation": "read committed",
	} {
		config.RuntimeParams[name] = value
	}
	return dial(ctx, config)
}

// dial prefers a coordinator that can commit. One that is cut off will do, since it can still say what it sees.
func dial(ctx context.Context, config *pgx.ConnConfig) (*pgx.Conn, error) {
	if config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout); config.ValidateConnect != nil || len(config.Fallbacks) == 0 {
		return pgx.ConnectConfig(ctx, config)
	}
	cutOff, choosy := false, config.Copy()
	choosy.ValidateConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		err := pgconn.ValidateConnectTargetSessionAttrsReadWrite(ctx, conn)
		cutOff = cutOff || err != nil
		return err
	}
	if conn, err := pgx.ConnectConfig(ctx, choosy); err == nil || !cutOff {
		return conn, err
	}
	return pgx.ConnectConfig(ctx, config)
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

// execute runs a statement that has no parameters.
func execute(ctx context.Context, conn *pgx.Conn, sql string) error {
	return conn.PgConn().Exec(ctx, sql).Close()
}

func quoteLiteral(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// follower is a session that follows the coordinator through failovers and restarts.
type follower struct {
	*target
	notice pgconn.NoticeHandler
	conn   *pgx.Conn
	// connected says that the cluster has been there, so that its absence is worth waiting out.
	connected bool
}

// do runs work in a database, or in any if that is empty. It repeats work that fails for a passing reason.
func (f *follower) do(ctx context.Context, database string, work func(*pgx.Conn) error) (err error) {
	for failingSince := (time.Time{}); ; {
		if f.conn != nil && (f.conn.IsClosed() || database != "" && f.conn.Config().Database != database) {
			f.close()
		}
		if f.conn == nil {
			f.conn, err = f.connectTo(ctx, database, f.notice)
		}
		if f.conn != nil {
			f.connected, err = true, work(f.conn)
		}
		if failingSince.IsZero() {
			failingSince = time.Now()
		}
		if err == nil || !f.connected || !f.passing(err) || time.Since(failingSince) > failoverPatience {
			return err
		}
		f.close()
		if err := pause(ctx); err != nil {
			return err
		}
	}
}

func (f *follower) passing(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return slices.Contains([]string{"08", "40", "57", "58"}, refusal.Code[:2]) || refusal.Code == string(sqlerr.ReadOnlySQLTransaction)
	}
	return f.conn == nil || f.conn.IsClosed()
}

func (f *follower) close() {
	if f.conn != nil {
		hangUp(f.conn)
		f.conn = nil
	}
}

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(pollInterval):
		return nil
	}
}
