-- A volatile expression is computed once for each row that it belongs to.
CREATE TABLE t AS SELECT g AS id, g % 2 AS k FROM generate_series(1, 200) g DISTRIBUTED BY (id);
CREATE TABLE r AS SELECT g AS id FROM generate_series(1, 50) g DISTRIBUTED REPLICATED;
SELECT count(DISTINCT v) FROM (SELECT (SELECT max(random()) FROM r WHERE r.id > k) AS v FROM t) x;
SELECT count(DISTINCT p.id) > 10 FROM t, LATERAL (SELECT id FROM r WHERE r.id > k ORDER BY random() LIMIT 1) p;
SELECT count(DISTINCT v) FROM t, LATERAL (SELECT random() + k AS v) x;
SELECT count(DISTINCT v) FROM t, LATERAL (SELECT max(random()) AS v FROM r) x;
SELECT count(*) FROM (SELECT random() AS v FROM t) x WHERE v = v;
SELECT count(*) FROM (SELECT CASE (random() < 0.5) WHEN true THEN 1 WHEN false THEN (SELECT min(id) FROM r) END AS v FROM t) x WHERE v = 1;
-- The argument sees the same draw as the filter.
SELECT position('xx' IN string_agg('x', (id + 1)::text) FILTER (WHERE random() < 0.5)) FROM t;
SELECT count(*) FROM t a LEFT JOIN r b ON a.id = b.id AND random() < 2;
SELECT count(*) FROM r a JOIN r b ON a.id + random() * 0 = b.id;
