-- Sorts that keep few rows drop the others as they go, here over many batches that come in the worst order.
CREATE TABLE t AS SELECT g AS id, nullif(g % 5, 0) AS k, 'row ' || g * 7919 % 40009 AS s FROM generate_series(1, 40000) g DISTRIBUTED BY (id);
SELECT * FROM t ORDER BY id DESC LIMIT 3 OFFSET 2;
SELECT * FROM t ORDER BY k NULLS FIRST, s LIMIT 2 OFFSET 7999;
SELECT DISTINCT ON (k) * FROM t ORDER BY k, id DESC;
SELECT count(*), sum(id) FROM (SELECT DISTINCT ON (id / 7) id FROM t ORDER BY id / 7, s) x;
SELECT g, x.* FROM generate_series(0, 4) g, LATERAL (SELECT id, s FROM t WHERE k >= g ORDER BY s DESC LIMIT 2 OFFSET 1) x;
SELECT g, (SELECT id FROM t WHERE id <= g ORDER BY id DESC LIMIT 1) FROM generate_series(0, 50000, 12500) g;
SELECT g, count(*), sum(id) FROM generate_series(1, 2) g, LATERAL (SELECT id FROM t WHERE k = g ORDER BY s OFFSET 7990) x GROUP BY g;
