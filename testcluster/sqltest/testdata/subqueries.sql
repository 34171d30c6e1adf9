CREATE TABLE t (a int, b int) DISTRIBUTED BY (a);
INSERT INTO t VALUES (1, 1), (2, 1), (3, NULL), (4, 2);
SELECT * FROM t WHERE (a, b) = (SELECT min(a), min(b) FROM t);
SELECT a, (a, b) < (SELECT a, b FROM t o WHERE o.a = t.b + 1), (b, a) <> (SELECT 1, 2) FROM t;
SELECT a, (a, b) = (SELECT 1, 1 WHERE false), ROW(a) >= (SELECT 2) FROM t;
SELECT a, ((SELECT t.b), a) = (SELECT b, a FROM t ORDER BY a LIMIT 1) FROM t;
SELECT (1, 2) = (SELECT a, b FROM t);
SELECT (1, 2) = (SELECT 1);
SELECT (SELECT max(a) FROM t o WHERE o.b = t.b), count(*) FROM t GROUP BY (SELECT max(a) FROM t o WHERE o.b = t.b);
SELECT a IN (SELECT b FROM t), 1 + count(*) FROM t GROUP BY a IN (SELECT b FROM t) HAVING (a IN (SELECT b FROM t)) IS NOT NULL;
SELECT DISTINCT (SELECT max(a) FROM t o WHERE o.b = t.b) FROM t ORDER BY (SELECT max(a) FROM t o WHERE o.b = t.b);
SELECT (SELECT max(a) FROM t o WHERE o.b = t.b) FROM t GROUP BY (SELECT min(a) FROM t o WHERE o.b = t.b);
SELECT (SELECT 1), (SELECT 1) + (SELECT 1), sum((SELECT a)), sum((SELECT a)) FROM t;
-- One row settles an EXISTS.
SELECT EXISTS (SELECT g FROM generate_series(1, 9) g WHERE g > 5), EXISTS (SELECT generate_series(1, 100000000000000));
SELECT count(*) FROM t WHERE NOT EXISTS (SELECT generate_series(1, 100000000000000));
-- LIMIT and OFFSET may be computed.
SELECT a FROM t ORDER BY a DESC LIMIT (SELECT max(b) FROM t) OFFSET (SELECT min(b) FROM t);
SELECT * FROM (SELECT a FROM t ORDER BY a DESC) q LIMIT (SELECT max(b) FROM t);
SELECT * FROM (SELECT a FROM t ORDER BY a DESC) q LIMIT (SELECT b FROM t WHERE a = 4);
SELECT t.a, x.a FROM t, LATERAL (SELECT a FROM t o ORDER BY a LIMIT t.b OFFSET 1) x;
SELECT a, EXISTS (SELECT FROM t o LIMIT t.a - 1) FROM t;
SELECT a FROM t LIMIT (SELECT -1);
SELECT a FROM t OFFSET (SELECT a FROM t);
CREATE TABLE sides (a int, b int) DISTRIBUTED BY (b);
INSERT INTO sides VALUES (1, 1), (1, 2), (2, 5), (3, NULL), (NULL, 4);
SELECT * FROM sides l FULL JOIN sides r ON l.a = r.a AND EXISTS (SELECT FROM sides s WHERE s.b = l.b + r.b);
SELECT a, (SELECT count(*) FROM sides l FULL JOIN sides r ON l.a = r.a AND l.b < (SELECT max(b) FROM sides s WHERE s.a = r.a AND s.a <= o.a)) FROM sides o;
-- A column counts as read even in a WITH query that is not.
select (select sum((with w as (select i) select o)) from generate_series(1, 3) i) from generate_series(1, 2) o;
select o, (select sum((with w as (select o) select 1)) from generate_series(1, 1) i) from generate_series(1, 2) o;
select (with w as (select o) select 1), count(*) from generate_series(1, 2) o;
-- Only the extreme value, and any NULL, decide an inequality with ANY or ALL.
create table bounds as select nullif(n, 4) n, n::varchar s, (case n when 3 then 'NaN' else n::text end)::float8 f from generate_series(1, 5) n;
select n, n < any (select n from bounds), n >= all (select n from bounds), n > any (select n from bounds where n > 1), n <= all (select n from bounds where n > 1) from bounds;
select n, n > all (select n from bounds where n > 9), n > any (select n from bounds where n > 9), n > all (select n from bounds where n is null), 3 < all (select n::int8 from bounds where n > 2) from bounds;
select s, s > any (select s from bounds), f < any (select f from bounds), f >= all (select f from bounds), n < any (select f from bounds where s < '3') from bounds;
select count(*) from generate_series(1, 1000) a where a > all (select generate_series(1, 900));
