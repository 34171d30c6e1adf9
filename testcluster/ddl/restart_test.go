package ddl

import (
	"testing"

	"troupe/testcluster/cluster"
)

func TestOrderlyStopLeavesNoGap(t *testing.T) {
	c := cluster.Start(t, cluster.Options{})
	cluster.Run(t, c.Connect(t), `CREATE TABLE t (gone int, id serial PRIMARY KEY, a int) DISTRIBUTED BY (id); INSERT INTO t (a) SELECT generate_series(1, 10000);
		ALTER TABLE t DROP gone, ADD b text DEFAULT 'old'; ALTER TABLE t RENAME TO u; CREATE SEQUENCE unused START 5`)
	c.Restart(t)
	conn := c.Connect(t)
	cluster.Expect(t, conn, "INSERT INTO u (b) VALUES ('new') RETURNING id, nextval('unused')", "10001|5")
	cluster.Expect(t, conn, "SELECT count(*), sum(a) FROM u WHERE b = 'old'", "10000|50005000")
	cluster.ExpectError(t, conn, "INSERT INTO u VALUES (7)", "23505")
}

func TestCrash(t *testing.T) {
	p := cluster.StartProcess(t)
	conn := p.Connect(t)
	cluster.Run(t, conn, `CREATE TABLE t (id bigserial PRIMARY KEY, a int); CREATE SEQUENCE moved; CREATE SEQUENCE small MAXVALUE 10;
		CREATE SEQUENCE turned START 100; SELECT nextval('turned'), nextval('small'), nextval('moved'), setval('moved', 1000);
		ALTER SEQUENCE turned INCREMENT -1; SELECT nextval('turned'); CREATE TEMP VIEW v AS SELECT id FROM t`)
	for _, rows := range []string{"1", "5000", "40"} {
		cluster.Run(t, conn, "INSERT INTO t (a) SELECT generate_series(1, "+rows+")")
		highest := cluster.Run(t, conn, "BEGIN; ALTER TABLE t ALTER a TYPE text; SELECT nextval('t_id_seq')")
		p.Restart(t)
		conn = p.Connect(t)
		cluster.Expect(t, conn, "SELECT nextval('t_id_seq') > "+highest, "t")
	}
	cluster.Expect(t, conn, "SELECT nextval('moved'), nextval('small') BETWEEN 2 AND 10, nextval('turned') < 99, max(a) FROM t", "1001|t|t|5000")
	// The temporary view would be in the way.
	cluster.Run(t, conn, "DROP TABLE t")
}

func BenchmarkInsertWithSerial(b *testing.B) {
	conn := cluster.Start(b, cluster.Options{}).Connect(b)
	cluster.Run(b, conn, "CREATE TABLE t (id bigserial, a int)")
	for b.Loop() {
		cluster.Run(b, conn, "INSERT INTO t (a) SELECT generate_series(1, 1000000)")
	}
}
