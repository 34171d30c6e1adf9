package drivers

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"troupe/testcluster/cluster"
	"troupe/testcluster/oracle"
)

// onBoth runs a test on Troupe and on PostgreSQL, each time in a new database that holds the shop.
func onBoth(t *testing.T, test func(*testing.T, *pgx.Conn)) {
	shop, err := os.ReadFile("testdata/shop.sql")
	if err != nil {
		t.Fatal(err)
	}
	run := func(t *testing.T, conn *pgx.Conn) {
		cluster.Run(t, conn, string(shop))
		test(t, conn)
	}
	t.Run("postgres", func(t *testing.T) { run(t, oracle.Connect(t)) })
	t.Run("troupe", func(t *testing.T) { run(t, cluster.Start(t, cluster.Options{Segments: 2}).Connect(t)) })
}

func TestPrograms(t *testing.T) {
	python := func(args ...string) []string {
		return append([]string{cmp.Or(os.Getenv("TROUPE_TEST_PYTHON"), "python3"), "-B"}, args...)
	}
	for _, client := range []struct {
		name string
		// probe succeeds if the driver is installed.
		probe, program []string
		needsTCP       bool
	}{
		{"jdbc", []string{"javap", "org.postgresql.Driver"}, []string{"java", "-XX:TieredStopAtLevel=1", "-Xmx256m", "Jdbc.java"}, true},
		{"psycopg2", python("-c", "import psycopg2"), python("psycopg2_test.py"), false},
		{"psycopg3", python("-c", "import psycopg"), python("psycopg3_test.py"), false},
		{"asyncpg", python("-c", "import asyncpg"), python("asyncpg_test.py"), false},
		{"sqlalchemy", python("-c", "import sqlalchemy, psycopg2"), python("sqlalchemy_test.py"), false},
		{"node-postgres", []string{"node", "-r", "pg", "-r", "pg-cursor", "-r", "pg-copy-streams", "-e", "0"}, []string{"node", "node-postgres.js"}, false},
	} {
		t.Run(client.name, func(t *testing.T) {
			t.Parallel()
			if output, err := execute(client.probe); err != nil {
				missing := t.Skipf
				if os.Getenv("TROUPE_TEST_CLIENTS") == "1" {
					missing = t.Fatalf
				}
				missing("the driver is missing, and .ci/install-clients installs it: %v\n%s", err, output)
			}
			onBoth(t, func(t *testing.T, conn *pgx.Conn) {
				to := conn.Config()
				if client.needsTCP && strings.HasPrefix(to.Host, "/") {
					t.Skip("the driver cannot use a Unix socket")
				}
				output, err := execute(client.program,
					"PGHOST="+to.Host, "PGPORT="+strconv.Itoa(int(to.Port)), "PGDATABASE="+to.Database, "PGUSER="+to.User, "PGPASSWORD="+to.Password)
				if err != nil {
					t.Errorf("%v\n%s", err, output)
				}
			})
		})
	}
}

// execute runs a command in testdata. It does not pass on the user's own settings for PostgreSQL's clients.
func execute(command []string, env ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*cluster.Patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.Env = "testdata", env
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "PG") {
			cmd.Env = append(cmd.Env, variable)
		}
	}
	return cmd.CombinedOutput()
}
