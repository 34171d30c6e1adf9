CREATE TABLE t (id int, g int, s text, n numeric) DISTRIBUTED BY (id);
SELECT count(*), sum(id), string_agg(s, ',' ORDER BY id) FROM t;
SELECT g, count(*) FROM t GROUP BY g;
SELECT 1 FROM t HAVING true;
SELECT 1 FROM t GROUP BY 1;
INSERT INTO t VALUES (1, 1, 'c', 1.5), (2, 1, 'a', 2.25), (3, 2, 'b', NULL), (4, 2, 'b', 4), (5, NULL, NULL, 5), (6, 1, 'b', -1);
-- Each aggregate has its own order.
SELECT string_agg(s, ',' ORDER BY id), string_agg(s, ',' ORDER BY id DESC), string_agg(id::text, '' ORDER BY n NULLS FIRST) FROM t;
SELECT g, string_agg(DISTINCT s, ','), string_agg(DISTINCT id::text, ','), string_agg(DISTINCT s, ',' ORDER BY s DESC), count(*) FROM t GROUP BY g;
SELECT g, string_agg(s, '' ORDER BY s, id) FILTER (WHERE id > 1), avg(n) FROM t GROUP BY g;
SELECT id, (SELECT string_agg(s, '' ORDER BY b.id * (a.id - 3), b.id) FROM t b WHERE b.g = a.g) FROM t a;
SELECT g, right(string_agg(i::text, ',' ORDER BY i DESC), 12), left(string_agg(i::text, ',' ORDER BY i), 12) FROM (SELECT i, i % 2 AS g FROM generate_series(1, 9000) i) x GROUP BY g;
-- A sorted subquery feeds an aggregate in its order.
SELECT g, string_agg(s, '') FROM (SELECT * FROM t ORDER BY id DESC) x GROUP BY g;
SELECT id, (SELECT string_agg(s, '') FROM (SELECT s FROM t b WHERE b.g = a.g ORDER BY id DESC) x) FROM t a;
SELECT id, (SELECT string_agg(s, '') FROM (SELECT s FROM t b WHERE b.id > a.id ORDER BY id DESC LIMIT 3) x) FROM t a;
SELECT id, (SELECT string_agg(s, '') FROM (SELECT s FROM t b WHERE b.g = a.g ORDER BY id DESC LIMIT 3) x) FROM t a;
-- An aggregate of outer columns belongs to the outer query.
SELECT (SELECT sum(a.id)) FROM t a;
SELECT g, (SELECT count(*) FROM t b WHERE b.id < max(a.id)) FROM t a GROUP BY g;
SELECT g FROM t a GROUP BY g HAVING EXISTS (SELECT FROM t b WHERE b.id = sum(a.id));
SELECT (SELECT max(b.id + min(a.id)) FROM t b) FROM t a;
SELECT id FROM t a WHERE id = (SELECT max(a.id));
-- What may stand outside an aggregate.
SELECT id + 1, count(*) FROM t GROUP BY id + 1 HAVING id + 1 > 5;
SELECT id FROM t GROUP BY id + 1;
SELECT g AS id, count(*) FROM t GROUP BY id;
SELECT CASE g + 1 WHEN 2 THEN 'x' END, count(*) FROM t GROUP BY CASE g + 1 WHEN 2 THEN 'x' END;
SELECT CASE g + 1 WHEN 2 THEN 'x' END, g + 1 BETWEEN 1 AND 2, g + 1 IN (3, 4) FROM t GROUP BY g + 1;
SELECT (SELECT max(id) FROM t b WHERE b.g = a.g), count(*) FROM t a GROUP BY 1;
SELECT (SELECT a.id) FROM t a GROUP BY g;
SELECT x FROM (SELECT DISTINCT id, g FROM t GROUP BY g) s (x);
SELECT x + 1 FROM (SELECT DISTINCT id FROM t GROUP BY g) s (x);
SELECT sum(sum(id)) FROM t;
SELECT * FROM t WHERE count(*) > 1;
SELECT count(*) FROM t ORDER BY id;
SELECT 1 FROM t ORDER BY count(*);
SELECT DISTINCT g FROM t ORDER BY id;
SELECT DISTINCT ON (g) g, s FROM t ORDER BY g, n DESC;
SELECT DISTINCT ON (g) g FROM t ORDER BY id;
SELECT DISTINCT ON (g) count(*) FROM t GROUP BY g, s ORDER BY g, count(*) DESC;
SELECT g, generate_series(1, count(*)) FROM t GROUP BY g;
