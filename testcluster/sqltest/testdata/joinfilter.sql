-- Join filters must drop only rows that cannot reach the result.
CREATE TABLE fact AS SELECT g AS id, g % 10000 AS k, 'v' || g % 500 AS s, nullif(g % 700, 0) * 0.5 AS n FROM generate_series(1, 40000) g DISTRIBUTED BY (id);
CREATE TABLE copied AS SELECT g AS k, g % 1000 AS m FROM generate_series(1, 2000) g DISTRIBUTED REPLICATED;
CREATE TABLE few AS SELECT g * 7 AS m, 'v' || g AS s, g * 1.00 AS n FROM generate_series(1, 40) g DISTRIBUTED BY (m);
ANALYZE;
SELECT count(*), sum(id) FROM fact JOIN few USING (s);
SELECT count(*), sum(id) FROM fact JOIN few USING (n);
SELECT count(*), count(f.m), sum(id) FROM fact RIGHT JOIN few f ON k = m * 50;
SELECT count(*) FROM (SELECT k FROM fact ORDER BY id LIMIT 100) x JOIN few ON k = m;
SELECT count(*), sum(c) FROM (SELECT k, count(*) AS c FROM fact GROUP BY k) x JOIN few ON k = m;
SELECT count(*) FROM (SELECT k FROM fact UNION ALL SELECT k FROM copied) x JOIN few ON k = m;
SELECT count(*) FROM (SELECT DISTINCT ON (s) k FROM fact ORDER BY s, id DESC) x JOIN copied ON x.k = copied.k + 8000;
SELECT count(*) FROM (SELECT f.k FROM fact f FULL JOIN copied c ON f.k = c.k + 9000) x JOIN few ON k = m;
-- The upper join's filter leaves each segment a different part of copied, so no segment knows all the lower join's keys.
SELECT count(*), sum(c) FROM (
  SELECT k, m, c FROM (SELECT k, count(*) AS c FROM fact GROUP BY k) x JOIN copied USING (k) OFFSET 0
) y JOIN few ON y.k = few.m;
