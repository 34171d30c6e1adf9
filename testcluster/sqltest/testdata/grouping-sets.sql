-- GROUPING SETS, ROLLUP and CUBE.
CREATE TABLE g (a int, b text, c numeric) DISTRIBUTED BY (a);
INSERT INTO g SELECT nullif(i % 3, 2), nullif(chr(97 + i % 2), 'z'), i FROM generate_series(1, 12) i;
SELECT a, b, grouping(a, b), count(*), sum(c), count(a), count(DISTINCT a) FROM g GROUP BY ROLLUP (a, b) ORDER BY 3, 1, 2;
SELECT a, b, grouping(b, a), string_agg(c::text, ',' ORDER BY c DESC), min(c) FILTER (WHERE a = 1) FROM g GROUP BY CUBE (a, b) ORDER BY 3, 1, 2;
SELECT a, a + 1 AS next, upper(b), count(*) FROM g GROUP BY a, GROUPING SETS ((upper(b)), (), ()) ORDER BY 1, 3, 4;
SELECT a, b, count(*) FROM g GROUP BY DISTINCT ROLLUP (a, b), ROLLUP (a) ORDER BY 1, 2, 3;
SELECT a, b, sum(c) FROM g GROUP BY ROLLUP ((a, b)) HAVING grouping(a) = 1 OR a IS NULL ORDER BY 1, 2;
SELECT * FROM (SELECT a, count(*) FROM g GROUP BY ROLLUP (a)) t WHERE a IS NULL ORDER BY 2;
SELECT a, count(*), sum(c) FROM g WHERE c < 0 GROUP BY GROUPING SETS ((a), (), ());
SELECT a, (SELECT a + 10), rank() OVER (PARTITION BY grouping(a) ORDER BY sum(c)) FROM g GROUP BY ROLLUP (a) ORDER BY grouping(a), a;
SELECT x, t.* FROM (VALUES (0), (7)) v (x), LATERAL (SELECT b, count(*) FROM g WHERE a = x GROUP BY ROLLUP (b)) t ORDER BY 1, 2;
SELECT 'total' AS label, 1 AS one, count(*) FROM g GROUP BY ROLLUP (1) ORDER BY 1;
SELECT a, grouping(a) FROM g GROUP BY a ORDER BY a;
SELECT grouping(b) FROM g GROUP BY ROLLUP (a);
SELECT b FROM g GROUP BY ROLLUP (a);
SELECT 1 FROM g WHERE grouping(a) = 0 GROUP BY a;
SELECT sum(grouping(a)) FROM g GROUP BY a;
-- Two columns of a subquery are two keys, even if they have one value.
select a, b, grouping(a, b), count(*) from (select n, n from generate_series(1, 2) n) i (a, b) group by grouping sets (a, (a, b), b);
select a, b, grouping(a, b) from (select n + 1, n + 1 from generate_series(1, 2) n) i (a, b) group by rollup (a, b);
with w (a, b) as (select n, n from generate_series(1, 2) n) select a, b from w group by cube (a, b);
select b from (select n, n from generate_series(1, 2) n) i (a, b) group by a;
