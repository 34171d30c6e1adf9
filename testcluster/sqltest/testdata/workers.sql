-- Tables of several row groups, so that workers really share them; one key has half the rows and NULL a fifth.
SET troupe.batch_rows = 0;
SET troupe.workers = 3;
CREATE TABLE fact (id int, k int, name text, amount numeric(9, 2), at timestamp) DISTRIBUTED BY (id);
INSERT INTO fact SELECT g, CASE WHEN g % 2 = 0 THEN 7 WHEN g % 5 < 2 THEN NULL ELSE g % 30011 END, 'n' || g * 31 % 1009, g * 17 % 1000 / 4.0,
  CASE WHEN g % 50021 > 0 THEN timestamp '2020-01-01' + g / 3 * interval '1 second' END FROM generate_series(1, 200000) g;
CREATE TABLE dim (id int, k int, kind int) DISTRIBUTED BY (id);
INSERT INTO dim SELECT g, CASE WHEN g % 9000 = 0 THEN 7 WHEN g % 9001 > 0 THEN g * 2 END, g % 5 FROM generate_series(1, 90000) g;
ANALYZE fact;
ANALYZE dim;

SELECT count(*), count(k), sum(amount), min(name), max(at), round(avg(id), 3) FROM fact;
SELECT count(DISTINCT k), count(DISTINCT name), sum(amount) FILTER (WHERE id % 3 = 0) FROM fact;
SELECT name, count(*), sum(amount), count(DISTINCT k) FROM fact GROUP BY 1 ORDER BY 3 DESC, 1 LIMIT 3;
SELECT count(*), sum(n), sum(total) FROM (SELECT id / 4, count(*) AS n, sum(amount) AS total FROM fact GROUP BY 1) groups;
SELECT string_agg(id::text, ',') FROM (SELECT id FROM fact WHERE id % 40000 = 1 ORDER BY id DESC) sorted;
SELECT count(*) FROM (SELECT id FROM fact LIMIT 70000) few;
SELECT sum(1000000 / (id - 150000)) FROM fact;
SELECT count(*), sum(n * id % 11) FROM (SELECT id, count(*) AS n FROM (SELECT id FROM fact UNION ALL SELECT k FROM dim UNION ALL SELECT 5) both_tables GROUP BY 1) groups;

-- Keys that come in order, and keys of several ints that do and do not fit one word.
SELECT count(*), sum(n), max(n) FROM (SELECT id / 3 - 30000, name, count(DISTINCT k) AS n FROM fact GROUP BY 1, 2) groups;
SELECT count(*), sum(n * n) FROM (SELECT k, id / 1000, id % 2 = 0, count(*) AS n FROM fact GROUP BY 1, 2, 3) groups;
SELECT count(*), sum(n * n) FROM (SELECT k::bigint * k * k, at, count(*) AS n FROM fact GROUP BY 1, 2) groups;
SELECT count(*), sum(fact.id) FROM fact JOIN dim ON (dim.k, dim.kind) = (fact.k, fact.id % 6);
SELECT count(*), count(k), sum(k) FROM (SELECT k * 37 AS k FROM fact INTERSECT SELECT k * 37 FROM dim WHERE id % 3 = 1) common;

-- Windows, whose partitions are dealt out.
SELECT sum(place * id), max(place), sum(running) FROM (SELECT id, rank() OVER (PARTITION BY k ORDER BY amount) AS place, sum(amount) OVER (PARTITION BY id / 5 ORDER BY id) AS running FROM fact) ranked;
SELECT id, row_number() OVER (PARTITION BY name ORDER BY id DESC), lag(id) OVER (ORDER BY id) FROM fact ORDER BY 2 DESC, 1 LIMIT 3;

-- Every kind of join, on the heavy key.
SELECT kind, count(*), sum(fact.id) FROM fact JOIN dim USING (k) GROUP BY 1 ORDER BY 1;
SELECT count(*), count(dim.id), sum(amount) FROM fact LEFT JOIN dim USING (k);
SELECT count(*), count(fact.id), sum(dim.id) FROM dim LEFT JOIN fact USING (k);
SELECT count(*), count(fact.id), count(dim.id) FROM fact FULL JOIN dim USING (k);
SELECT count(*), sum(id) FROM fact WHERE k IN (SELECT k FROM dim);
SELECT count(*), sum(id) FROM fact WHERE NOT EXISTS (SELECT FROM dim WHERE dim.k = fact.k);
SELECT count(*), sum(id) FROM fact WHERE k NOT IN (SELECT k FROM dim WHERE k > 7);
SELECT count(*), sum(id) FROM dim WHERE EXISTS (SELECT FROM fact WHERE dim.k = fact.k);
SELECT count(*), sum(id) FROM dim WHERE NOT EXISTS (SELECT FROM fact WHERE dim.k = fact.k);
SELECT k, count(*) FROM fact JOIN dim USING (k) GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 3;
SELECT count(*), sum(dim.id) FROM fact JOIN dim ON dim.id = fact.k;
SELECT count(*), sum(amount) FROM fact JOIN dim ON dim.kind = fact.id % 7 AND dim.id < 4;

-- The first rows of an order, which the scan is told of.
SELECT id, at FROM fact ORDER BY at DESC, id LIMIT 6;
SELECT id, at FROM fact ORDER BY at DESC NULLS LAST, id LIMIT 4 OFFSET 2;
SELECT id, at FROM fact ORDER BY at NULLS FIRST, id DESC LIMIT 6;
SELECT id, at FROM fact ORDER BY at, id DESC LIMIT 4;
SELECT id, name FROM fact ORDER BY name DESC, id DESC LIMIT 3;
SELECT id, amount FROM fact ORDER BY amount, id DESC LIMIT 3;
SELECT fact.id, dim.id FROM fact LEFT JOIN dim USING (k) ORDER BY fact.id DESC, 2 LIMIT 3;
SELECT fact.id, dim.id FROM fact RIGHT JOIN dim USING (k) ORDER BY fact.id NULLS FIRST, 2 LIMIT 3;
SELECT fact.id, dim.id FROM fact FULL JOIN dim ON dim.id = fact.id ORDER BY fact.id DESC, 2 LIMIT 3;

-- One worker reaches a later input of a union, and waits there for another that still has rows of an earlier one for it.
SELECT count(DISTINCT a), count(DISTINCT b) FROM (SELECT id AS a, row_number() OVER (PARTITION BY k ORDER BY id) AS b FROM fact UNION ALL SELECT fact.id, dim.id FROM fact JOIN dim USING (id)) both_inputs;
SELECT count(*), sum(n) FROM (SELECT a, count(DISTINCT b) AS n FROM (SELECT g * 7919 % 200003 AS a, 0 AS b FROM generate_series(1, 200000) g UNION ALL SELECT fact.id, dim.id FROM fact JOIN dim USING (id)) both_inputs GROUP BY a) groups;

-- A user's function never sees a dictionary's entry that only excluded rows have. This one would not return for 0.
CREATE FUNCTION halvings(name text) RETURNS int IMMUTABLE STRICT LANGUAGE plpgsql AS $$
DECLARE n int := substr(name, 2); steps int := 0;
BEGIN
  WHILE n % 2 = 0 LOOP n := n / 2; steps := 1 + steps % 100; END LOOP;
  RETURN steps;
END
$$;
SELECT sum(halvings(name)) FROM fact WHERE name <> 'n0' AND id < 20000;
SELECT count(*) FROM fact WHERE name <> 'n0' AND id < 20000 AND halvings(name) > 2;

-- Teams and packed keys at the edges: no rows, only NULLs, the ends of bigint, and replicated rows.
CREATE TABLE edge (a bigint, b bigint) DISTRIBUTED REPLICATED;
INSERT INTO edge VALUES (-9223372036854775808, 7), (9223372036854775807, 7), (NULL, 7), (NULL, NULL), (0, NULL), (0, 7), (2, 7);
SELECT count(*), sum(n) FROM (SELECT k, id, count(*) AS n FROM fact WHERE name = 'none' GROUP BY 1, 2) groups;
SELECT count(*), max(place) FROM (SELECT rank() OVER (PARTITION BY k ORDER BY id) AS place FROM fact WHERE name = 'none') ranked;
SELECT k, nullif(id, id), count(*) FROM fact WHERE k IS NULL GROUP BY 1, 2;
SELECT count(*), count(dim.id) FROM fact LEFT JOIN dim ON (dim.k, dim.id) = (fact.k, fact.id) AND dim.kind > 9;
SELECT count(*), sum(id) FROM fact JOIN edge ON (a, b) = (id, k);
SELECT count(*), sum(n * n) FROM (SELECT a, b, count(*) AS n FROM (SELECT id / 2 AS a, k AS b FROM fact UNION ALL SELECT * FROM edge) both_tables GROUP BY 1, 2) groups;
SELECT count(*), sum(n * n) FROM (SELECT CASE WHEN id % 1000 > 0 THEN 9223372036854775807 - 200000 + id END, count(*) AS n FROM fact GROUP BY 1) groups;
SELECT count(*), sum(place) FROM fact JOIN (SELECT a, b, rank() OVER (PARTITION BY b ORDER BY a) AS place FROM edge) ranked ON b = k;
