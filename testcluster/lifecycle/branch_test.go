package lifecycle

import (
	"testing"

	"troupe/testcluster/cluster"
)

func TestAWriteThatABranchCannotGuardIsRefused(t *testing.T) {
	conn := cluster.Connect(t, cluster.Start(t, cluster.Options{Segments: 2}).URL())
	run(t, conn, `create table h as select generate_series(1, 2) x; create table added (n int);
		create function add() returns int language sql as 'insert into added values (1) returning 9'`)
	for _, branch := range []string{
		"x > 9 then (select max(v) from (values (add()), (add())) t(v))",
		"x > 9 then (select count(*) from h a left join h b on a.x = b.x + add())",
		"x > 9 then (with w as (select add() v) select v from w)",
		"random() > 9 then (select add())",
	} {
		_, err := conn.Exec(t.Context(), "select case when "+branch+" end from h")
		expectCode(t, err, "0A000")
	}
	run(t, conn, "select case when x > 9 then (select count(*) from h a join h b on a.x = b.x + add()) end from h")
	expectText(t, conn, "0", "select count(*)::text from added")
}
