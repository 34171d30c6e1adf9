// Package oracle connects tests to a real PostgreSQL, whose answers are the expected ones.
package oracle

import (
	"crypto/rand"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"troupe/testcluster/cluster"
)

// Variable names the environment variable with the URL of a scratch PostgreSQL 16 in the C.UTF-8 locale.
const Variable = "TROUPE_TEST_POSTGRES"

// Connect opens a session in a new database, which is dropped when the test ends.
// It skips the test if there is no PostgreSQL.
func Connect(t testing.TB) *pgx.Conn {
	t.Helper()
	if os.Getenv(Variable) == "" {
		t.Skipf("%s is not set", Variable)
	}
	address, err := url.Parse(os.Getenv(Variable))
	if err != nil {
		t.Fatalf("%s: %v", Variable, err)
	}
	admin, name := cluster.Connect(t, address.String()), "troupe_"+strings.ToLower(rand.Text())
	cluster.Run(t, admin, "CREATE DATABASE "+name)
	t.Cleanup(func() { cluster.Run(t, admin, "DROP DATABASE "+name+" WITH (FORCE)") })
	address.Path = "/" + name
	conn := cluster.Connect(t, address.String())
	cluster.Run(t, conn, "SET timezone = 'UTC'; SET jit = off; SET max_parallel_workers_per_gather = 0")
	return conn
}

var distribution = regexp.MustCompile(`\s+DISTRIBUTED (BY \([^)]*\)|RANDOMLY|REPLICATED)`)

// Translate drops the clauses that PostgreSQL lacks, which must be in upper case.
func Translate(sql string) string { return distribution.ReplaceAllString(sql, "") }
