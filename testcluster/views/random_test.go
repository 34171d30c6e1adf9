package views

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"troupe/testcluster/cluster"
)

var (
	firstSeed    = flag.Uint64("seed", 1, "the first seed of the random writers")
	seeds        = flag.Uint64("seeds", 2, "how many seeds to run")
	transactions = flag.Int("transactions", 25, "how many transactions each writer runs")
)

const randomSchema = `
CREATE TABLE shop (id int PRIMARY KEY, region text, rate numeric, note text) DISTRIBUTED BY (id);
CREATE TABLE sale (id int PRIMARY KEY, shop int REFERENCES shop ON DELETE CASCADE ON UPDATE SET NULL, qty int, price numeric, weight float8, wait interval, doc json, note text) DISTRIBUTED BY (id);
CREATE TABLE tag (shop int, label text) DISTRIBUTED REPLICATED;
CREATE FUNCTION tagged(n int) RETURNS int LANGUAGE plpgsql AS $$
BEGIN
	INSERT INTO tag VALUES (n, 'kept');
	BEGIN
		DELETE FROM tag WHERE shop = n + 1;
		RAISE EXCEPTION 'undone';
	EXCEPTION WHEN raise_exception THEN RETURN n;
	END;
END $$`

// randomViews has each query and its distribution. Floats are quarters, whose sums are exact in any order.
var randomViews = [][2]string{
	{"SELECT qty, price, doc, wait FROM sale WHERE qty > 1", "RANDOMLY"},
	{"SELECT s.region, a.qty * s.rate AS cost, label FROM sale a JOIN shop s ON s.id = a.shop JOIN tag t ON t.shop = s.id", "BY (region)"},
	{"SELECT a.id, b.id AS other FROM sale a, sale b WHERE a.shop = b.shop AND a.qty < b.qty", "REPLICATED"},
	{"SELECT count(*) AS n, count(qty) AS c, sum(qty) AS s, avg(qty) AS a, sum(price) AS p, avg(price) AS m, min(qty) AS lo, max(shop) AS hi FROM sale", "BY (n)"},
	{"SELECT region, count(*), sum(price * rate) AS s, avg(wait) AS w, min(qty), max(region || qty) FROM sale JOIN shop ON shop.id = shop GROUP BY 1", "BY (region)"},
	{"SELECT shop % 3 AS k, sum(weight), avg(weight), sum(qty::bigint) FILTER (WHERE price > 2) AS dear, 100 / count(*) AS share FROM sale GROUP BY shop % 3", "REPLICATED"},
	{"SELECT sum(b.price) AS s, count(*) AS n FROM sale a JOIN sale b ON a.qty = b.shop JOIN tag ON tag.shop = a.shop GROUP BY a.shop, label", "RANDOMLY"},
	{"SELECT DISTINCT label, shop FROM tag", "BY (shop)"},
}

var randomStatements = []string{
	"INSERT INTO shop VALUES (:shop, :region, :price) ON CONFLICT (id) DO UPDATE SET region = excluded.region",
	"INSERT INTO shop SELECT g, :region, :price FROM generate_series(0, 7) g ON CONFLICT DO NOTHING",
	"INSERT INTO sale SELECT :id + id, id, :qty, :price, :qty / 4.0, :qty * interval '7 hours', '{\"a\": 1}' FROM shop ON CONFLICT DO NOTHING",
	"INSERT INTO sale SELECT :id + id, id, id % 3, :price, id / 4.0 FROM shop WHERE id <> :shop ON CONFLICT (id) DO UPDATE SET price = excluded.price, shop = excluded.shop",
	"INSERT INTO tag VALUES (:shop, :region), (:shop, 'a'), (:shop, 'a')",
	"UPDATE sale SET qty = :qty, price = :price WHERE id % 7 = :shop",
	"UPDATE sale SET note = 'x' WHERE shop = :shop",
	"UPDATE sale SET qty = tagged(:shop) WHERE id = (SELECT min(id) FROM sale)",
	"UPDATE shop SET rate = :price, region = :region WHERE id = :shop",
	"UPDATE shop SET id = :shop + 8 WHERE id = :shop",
	"DELETE FROM shop WHERE id % 8 = :shop",
	"DELETE FROM sale WHERE qty = :qty OR price = 'NaN'",
	"DELETE FROM tag WHERE shop = :shop",
	"MERGE INTO sale USING (SELECT id, :id + id AS k FROM shop) s ON sale.id = k WHEN MATCHED AND qty > 2 THEN DELETE WHEN MATCHED THEN UPDATE SET qty = qty + 1 WHEN NOT MATCHED THEN INSERT VALUES (k, s.id, :qty, :price)",
	"WITH s AS (UPDATE shop SET region = :region WHERE id = :shop RETURNING id), t AS (INSERT INTO tag SELECT id, 'w' FROM s) UPDATE sale SET qty = :qty FROM s WHERE shop = s.id",
	"WITH gone AS (DELETE FROM sale WHERE shop = :shop RETURNING *) INSERT INTO sale SELECT id, shop, qty + 1, price FROM gone",
	"COPY tag FROM STDIN",
}

var placeholder = regexp.MustCompile(`:(shop|id|qty|price|region)\b`)

func randomStatement(random *rand.Rand) string {
	pick := func(choices string) string { list := strings.Fields(choices); return list[random.IntN(len(list))] }
	if random.IntN(50) == 0 {
		return "TRUNCATE " + pick("sale tag sale,shop")
	}
	return placeholder.ReplaceAllStringFunc(randomStatements[random.IntN(len(randomStatements))], func(name string) string {
		return map[string]string{
			":shop": pick("0 1 2 3 4 5 6 7"), ":id": pick("0 5 10 15 20"), ":qty": pick("0 1 2 3 4 5 NULL::int"), ":region": pick("'n' 's' 'e' NULL"),
			":price": pick("1 1.0 1.00 2.5 2.5 3.25 3.25 -4.125 7 7 NULL 1 1.0 1.00 2.5 2.5 3.25 3.25 -4.125 7 7 NULL 'NaN' 'Infinity'") + "::numeric",
		}[name]
	})
}

// differences is a query for the rows, as they are printed, that only a view or only its query has.
func differences(name, query string) string {
	return fmt.Sprintf(`WITH v AS (SELECT x::text FROM %s x), q AS (SELECT x::text FROM (%s) x)
		(SELECT 'extra ' || x FROM (TABLE v EXCEPT ALL TABLE q) d) UNION ALL (SELECT 'missing ' || x FROM (TABLE q EXCEPT ALL TABLE v) d)`, name, query)
}

// writer runs random transactions, and compares views with their queries inside them.
type writer struct {
	t       *testing.T
	conn    *pgx.Conn
	random  *rand.Rand
	history []string
}

// try reports whether a statement succeeded. It may lose to another writer, or break a key.
func (w *writer) try(sql string) (rows string, ok bool) {
	w.history = append(w.history, sql)
	var err error
	if strings.HasPrefix(sql, "COPY") {
		_, err = w.conn.PgConn().CopyFrom(w.t.Context(), strings.NewReader("1\ta\n2\t\\N\n"), sql)
	} else {
		rows, err = cluster.Try(w.conn, sql)
	}
	if err != nil && !slices.Contains([]string{"40001", "40P01", "23505", "23503"}, cluster.Code(err)) {
		w.t.Errorf("%s: %v", sql, err)
	}
	return rows, err == nil
}

func (w *writer) check(view int) bool {
	rows, ok := w.try(differences(fmt.Sprint("v", view), randomViews[view][0]))
	if rows != "" {
		w.t.Errorf("after\n%s\nview %d differs from its query:\n%s", strings.Join(w.history[:len(w.history)-1], ";\n"), view, rows)
	}
	return ok
}

func (w *writer) transact() (committed bool) {
	levels := []string{"READ COMMITTED", "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"}
	w.history = nil
	_, ok := w.try("BEGIN ISOLATION LEVEL " + levels[w.random.IntN(len(levels))])
	for steps := 1 + w.random.IntN(3); ok && steps > 0; steps-- {
		saved := w.random.IntN(4) == 0
		if saved {
			w.try("SAVEPOINT s")
		}
		if _, ok = w.try(randomStatement(w.random)); saved && (!ok || w.random.IntN(2) == 0) {
			_, ok = w.try("ROLLBACK TO s")
		}
		ok = ok && w.check(w.random.IntN(len(randomViews)))
	}
	if !ok || w.random.IntN(8) == 0 {
		w.try("ROLLBACK")
		return false
	}
	_, ok = w.try("COMMIT")
	return ok
}

func TestRandomWritersKeepViewsEqualToTheirQueries(t *testing.T) {
	const writers = 3
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			c := cluster.Start(t, cluster.Options{Segments: 1 + int(seed+1)%3})
			owner := &writer{t: t, conn: c.Connect(t)}
			cluster.Run(t, owner.conn, randomSchema)
			for i, view := range randomViews {
				cluster.Run(t, owner.conn, fmt.Sprintf("CREATE INCREMENTAL MATERIALIZED VIEW v%d AS %s DISTRIBUTED %s", i, view[0], view[1]))
			}
			cluster.Run(t, owner.conn, "CREATE UNIQUE INDEX ON v4 (region); INSERT INTO shop SELECT g, 'n', 1.5 FROM generate_series(0, 7) g")
			var all sync.WaitGroup
			var commits atomic.Int64
			for i := range uint64(writers) {
				w := &writer{t: t, conn: c.Connect(t), random: rand.New(rand.NewPCG(seed, i))}
				all.Go(func() {
					for n := 0; n < *transactions && !t.Failed(); n++ {
						if w.transact() {
							commits.Add(1)
						}
					}
				})
			}
			all.Wait()
			if t.Logf("%d commits", commits.Load()); commits.Load() < int64(*transactions/2) {
				t.Error("too few transactions have committed")
			}
			c.Restart(t)
			owner.conn = c.Connect(t)
			cluster.Run(t, owner.conn, "DELETE FROM shop WHERE id % 2 = 0")
			for view := range randomViews {
				owner.check(view)
			}
		})
	}
}
