CREATE TABLE t AS SELECT g AS id, g % 3 AS k FROM generate_series(1, 9) g DISTRIBUTED BY (id);
CREATE VIEW totals (k, total) AS SELECT k, sum(id) FROM t GROUP BY k;
CREATE VIEW top AS SELECT * FROM totals ORDER BY total DESC LIMIT 2;
SELECT * FROM top WHERE k > 0;
SELECT a.k, b.k FROM top a JOIN top b ON a.total < b.total;
SELECT id, (SELECT total FROM top WHERE top.k = t.k) FROM t WHERE id < 4;
-- A name in a view keeps the meaning that it had.
WITH t AS (SELECT 0 AS id, 0 AS k) SELECT * FROM totals;
CREATE SCHEMA other;
CREATE TABLE other.t (id int, k int);
SET search_path = other, public;
SELECT * FROM totals;
RESET search_path;
CREATE OR REPLACE VIEW totals (k, total, n) AS SELECT k, sum(-id), count(*) FROM t GROUP BY k;
SELECT * FROM top;
CREATE OR REPLACE VIEW totals AS SELECT 1 AS k;
CREATE VIEW totals AS SELECT 1;
CREATE VIEW broken AS SELECT nothing FROM t;
CREATE VIEW spelled AS SELECT -(-id) AS a, (id + 1) * 2 AS b, NOT (id = 1 OR k = 2) AS c, (k = 1) IS NOT TRUE AS d, 'it''s' AS "Odd Name", (-1)::text AS e,
  interval '1' day AS f, id - (k - 1) AS g, (id > 1) = (k > 1) AS h, (id = 1 OR k = 2) IS NULL AS i, (id BETWEEN 1 AND 2) IN (true) AS j FROM t WHERE id < 3;
SELECT * FROM spelled;
CREATE VIEW nested AS SELECT (NOT k = 1) IS NULL AS a, (k = 1 AND id = 1) = (k = 2 OR id = 2) AS b, (k IS NULL) IS NULL AS c, (k = 1 OR id = 2)::int AS d,
  (k = 1 OR id = 2) IN (SELECT false) AS e, (k = 1 AND id = 2) IS NOT TRUE AS f, (id + k) BETWEEN 1 AND 2 AS g, (NOT k = 1) BETWEEN true AND true AS h FROM t WHERE id < 4;
SELECT * FROM nested;
CREATE VIEW public.as (a) AS (SELECT 1 AS b UNION SELECT 2) INTERSECT SELECT 2 /* the end */;
SELECT * FROM "as";
DROP TABLE t;
DROP VIEW totals;
DROP TABLE totals;
DROP VIEW t;
DROP TABLE t CASCADE;
SELECT * FROM top;
