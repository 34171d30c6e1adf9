package views

import (
	"testing"

	"github.com/jackc/pgx/v5"

	"troupe/testcluster/cluster"
)

func await(t *testing.T, conn *pgx.Conn, sql, want string) {
	t.Helper()
	cluster.Await(t, sql+" gives "+want, func() bool { return cluster.Run(t, conn, sql) == want })
}
