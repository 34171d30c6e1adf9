package sqltest

import (
	"regexp"
	"testing"

	"troupe/testcluster/cluster"
)

const starSchema = `
CREATE TABLE orders (id int, customer int, day date) DISTRIBUTED BY (id);
CREATE TABLE line (order_id int8, part int, shop int, price numeric(10, 2)) DISTRIBUTED BY (order_id);
CREATE TABLE part (id int, size int) DISTRIBUTED BY (id);
CREATE TABLE shop (id int, name text) DISTRIBUTED BY (id);
CREATE TABLE region (id int, name text) DISTRIBUTED REPLICATED;
CREATE TABLE pair (a int, b text) DISTRIBUTED BY (a, b);
CREATE TABLE account (id int PRIMARY KEY, owner int, balance int) DISTRIBUTED BY (id);
CREATE INDEX by_owner ON account (owner);
INSERT INTO account SELECT g, g / 3, 0 FROM generate_series(1, 20000) g;
INSERT INTO orders SELECT g, g % 9000, date '2030-01-01' + g % 365 FROM generate_series(1, 20000) g;
INSERT INTO line SELECT g % 20000 + 1, g % 30000 + 1, g % 20, g % 97 FROM generate_series(1, 60000) g;
INSERT INTO part SELECT g, g % 50 FROM generate_series(1, 30000) g;
INSERT INTO shop SELECT g, 'shop ' || g FROM generate_series(0, 19) g;
INSERT INTO region SELECT g, 'region ' || g FROM generate_series(0, 19) g;
ANALYZE`

func TestPlans(t *testing.T) {
	conn := cluster.Start(t, cluster.Options{Segments: 4}).Connect(t)
	cluster.Run(t, conn, starSchema)
	const moved, loop = "Redistribute|Broadcast", "Nested Loop"
	// Each plan must match the pattern has, in which the dot spans lines, and must not match lacks.
	for _, test := range []struct{ name, sql, has, lacks string }{
		{"co-located join", "SELECT * FROM orders o JOIN line l ON l.order_id = o.id", "Gather Motion 4:1.*Hash Join", moved},
		{"replicated join", "SELECT * FROM line l LEFT JOIN region r ON r.id = l.shop", "Gather Motion 4:1.*Hash Left Join", moved},
		{"redistributed join", "SELECT * FROM line l JOIN part p ON p.id = l.part", "Redistribute Motion 4:4.*Hash Key: l.part", "Broadcast"},
		{"broadcast join", "SELECT * FROM line l JOIN shop s ON s.id = l.shop", `Broadcast Motion 4:4[^\n]*\n *->  Seq Scan on shop`, "Redistribute"},
		{"computed key after an inequality", "SELECT * FROM orders o JOIN part p ON o.customer < p.size AND o.id + 1 = p.id", "Hash Join", loop},
		{"join filter", "SELECT * FROM line l JOIN part p ON p.id = l.part WHERE p.size = 7", `Seq Scan on line l\s*Runtime Filter: l.part`, loop},
		{"no join filter on kept rows", "SELECT * FROM line l LEFT JOIN part p ON p.id = l.part AND p.size = 7", "Hash Left Join", "Runtime Filter"},
		{"outer join made inner", "SELECT * FROM orders o LEFT JOIN line l ON l.order_id = o.id WHERE l.shop = 1", "Hash Join", "Left|Right"},
		{"inequality with ALL", "SELECT * FROM line WHERE part > ALL (SELECT customer FROM orders)", "Finalize HashAggregate.*Seq Scan on orders", "Redistribute[^\n]*\n[^\n]*\n *->  Seq Scan"},

		{"two-stage aggregate", "SELECT shop, sum(price) FROM line GROUP BY shop", "Finalize HashAggregate.*Redistribute.*Partial HashAggregate", "Broadcast"},
		{"two-stage total", "SELECT avg(price) FROM line", "Finalize Aggregate.*Gather.*Partial Aggregate", moved},
		{"aggregate on the key", "SELECT order_id, sum(price) FROM line GROUP BY order_id", "Gather.*HashAggregate", "Partial|" + moved},
		{"distinct count", "SELECT count(DISTINCT part) FROM line", "Finalize Aggregate.*Gather.*Partial Aggregate.*Redistribute", "Broadcast"},
		{"top-N", "SELECT * FROM line ORDER BY price LIMIT 5", "Limit.*Gather Motion 4:1.*Merge Key.*Sort", "Sort.*Gather"},
		{"limit on each segment", "SELECT * FROM line LIMIT 5", "Limit.*Gather.*Limit", moved},

		{"direct dispatch", "SELECT * FROM line WHERE order_id = 7::int2", "Gather Motion 1:1", "segments: 4"},
		{"direct dispatch of a join", "SELECT * FROM orders o JOIN line l ON l.order_id = o.id WHERE o.id = 7", "Gather Motion 1:1", "segments: 4"},
		{"direct dispatch on two columns", "SELECT * FROM pair WHERE a = 1 AND b = 'x'", "Gather Motion 1:1", "segments: 4"},
		{"no direct dispatch on half a key", "SELECT * FROM pair WHERE a = 1", "Gather Motion 4:1", "segments: 1"},
		{"direct dispatch of ANY", "SELECT * FROM line WHERE order_id = ANY ('{7}')", "Gather Motion 1:1", "segments: 4"},
		{"index scan for ANY", "SELECT * FROM account WHERE owner = ANY ('{7,9}'::int8[])", "Index Scan using by_owner", "Seq Scan"},
		{"direct insert", "INSERT INTO shop VALUES (1, 'x')", "segments: 1", "Motion"},
		{"co-located insert", "INSERT INTO part SELECT id, customer FROM orders", "Insert on part", "Motion"},

		{"index scan", "SELECT * FROM account WHERE id = 7", "Gather Motion 1:1.*Index Scan using account_pkey", "Seq Scan"},
		{"index range", "SELECT * FROM account WHERE owner BETWEEN 7 AND 9", "Index Scan using by_owner", "Seq Scan"},
		{"no index for most rows", "SELECT * FROM account WHERE owner > 9", "Seq Scan", "Index"},
		{"index join", "SELECT * FROM shop s JOIN account a ON a.owner = s.id", `Index Scan using by_owner on account a\s*Runtime Filter`, "Seq Scan on account"},
		{"update by key", "UPDATE account SET balance = balance + 1 WHERE id = 7", "Update on account.*segments: 1.*Index Scan", "Motion"},
		{"update of the key", "UPDATE account SET id = -id WHERE owner = 7", "Update on account.*Redistribute.*Claim", "Broadcast"},
		{"co-located delete", "DELETE FROM account a USING orders o WHERE o.id = a.id", "Delete on account", "Motion"},

		{"cross product", "SELECT count(*) FROM shop a, shop b, shop c, shop d", "Nested Loop.*Nested Loop.*Nested Loop", "Scan.*Nested Loop"},
		{"subquery on one side of a join", `SELECT * FROM shop s, line l WHERE l.shop = s.id
			AND s.id < (SELECT count(*) FROM region r WHERE r.id < s.id + 5)`, `Hash Cond: \(l.shop = s.id\).*Aggregate`, "Aggregate.*on line"},
		{"EXISTS", "SELECT * FROM orders o WHERE EXISTS (SELECT FROM line l WHERE l.order_id = o.id)", "Hash (Right )?Semi Join", loop + "|" + moved},
		{"NOT EXISTS", "SELECT * FROM orders o WHERE NOT EXISTS (SELECT FROM line l WHERE l.order_id = o.id)", "Hash (Right )?Anti Join", loop + "|" + moved},
		{"NOT IN", "SELECT * FROM part WHERE id NOT IN (SELECT part FROM line)", `Hash Left Anti Semi \(Not-In\) Join`, loop},
		{"IN under OR", "SELECT * FROM part WHERE size = 1 OR id IN (SELECT part FROM line)", "Hash Mark Join", loop},
		{"correlated aggregate", "SELECT * FROM part p WHERE size > (SELECT avg(price) FROM line l WHERE l.part = p.id)", "Hash Join", loop},
		{"correlated expression", "SELECT (SELECT sum(price * p.size) FROM line l WHERE l.part = p.id) FROM part p", "Hash", loop},
		{"guarded look-up", "SELECT CASE WHEN size <> 0 THEN (SELECT day FROM orders WHERE orders.id = 100 / size) END FROM part", "Hash Single Join", loop},
		{"lateral top-N", "SELECT * FROM orders o, LATERAL (SELECT price FROM line WHERE order_id = o.id ORDER BY price LIMIT 1) x", "Hash Join", loop + "|" + moved},
		{"two levels", `SELECT * FROM orders o WHERE EXISTS (SELECT FROM line l WHERE l.order_id = o.id
			AND EXISTS (SELECT FROM part p WHERE p.id = l.part AND p.size < o.customer))`, "Semi Join.*Semi Join", loop},
		{"subquery on both sides of an outer join", `SELECT * FROM orders o LEFT JOIN line l ON l.order_id = o.id
			AND EXISTS (SELECT FROM part p WHERE p.id = l.part AND p.size < o.customer)`, "Semi Join", loop},
	} {
		t.Run(test.name, func(t *testing.T) {
			plan := cluster.Run(t, conn, "EXPLAIN (COSTS OFF) "+test.sql)
			if !regexp.MustCompile("(?s)"+test.has).MatchString(plan) || regexp.MustCompile("(?s)"+test.lacks).MatchString(plan) {
				t.Errorf("want %q and no %q in:\n%s", test.has, test.lacks, plan)
			}
		})
	}
}
