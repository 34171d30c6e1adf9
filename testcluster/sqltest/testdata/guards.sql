-- A subquery or a join key must not raise an error for a row that a condition keeps from it.
CREATE TABLE t (id int, x int) DISTRIBUTED BY (id);
CREATE TABLE u (id int, y int) DISTRIBUTED BY (y);
INSERT INTO t VALUES (1, 0), (2, 1), (3, 4), (4, NULL), (5, 12);
INSERT INTO u VALUES (1, 10), (3, 30), (12, 120);
SELECT id, CASE WHEN x <> 0 THEN (SELECT y FROM u WHERE u.id = 12 / x) END FROM t;
SELECT id, CASE WHEN x <> 0 THEN 12 / x IN (SELECT id FROM u) END FROM t;
SELECT id, CASE WHEN x <> 0 THEN 12 / x > ALL (SELECT id FROM u WHERE y < 100) END FROM t;
SELECT id, CASE WHEN x <> 0 THEN EXISTS (SELECT FROM u WHERE u.id = 12 / x) END FROM t;
SELECT id FROM t WHERE x = 0 OR 12 / x NOT IN (SELECT id FROM u WHERE y < 100);
SELECT id FROM t WHERE x = 0 OR (SELECT count(*) FROM u WHERE u.id < 12 / x) > 1;
SELECT id, x <> 0 AND EXISTS (SELECT FROM u WHERE u.id = 12 / x) FROM t;
SELECT id FROM t WHERE x > 1 OR (SELECT y FROM u WHERE u.id <= x) = 10;
SELECT id, coalesce(nullif(x, 1), (SELECT y FROM u WHERE u.id <= x)) FROM t;
SELECT t.id, y FROM t LEFT JOIN u ON u.id = t.id AND x <> 0 AND 12 / x IN (SELECT id FROM u);
-- The guard reads a column of a query further out.
SELECT id, (SELECT max(CASE WHEN x <= 1 THEN (SELECT y FROM u b WHERE b.id <= x AND b.id <= a.id) END) FROM u a) FROM t;
SELECT id, v FROM t, LATERAL (VALUES (0), (CASE WHEN x <= 1 THEN (SELECT y FROM u WHERE u.id <= x) END)) l (v);
SELECT id, (SELECT y FROM u a WHERE a.id = CASE WHEN x <> 0 THEN (SELECT id FROM u b WHERE b.id = 12 / x) END) FROM t;
-- One field of a row is no guard for the next.
SELECT id, (x, (SELECT y FROM u WHERE u.id = x)) IN (SELECT id, y FROM u) FROM t;
-- Another join drops the row first.
CREATE TABLE wanted AS SELECT 2 + g % 2 AS id FROM generate_series(1, 3000) g DISTRIBUTED RANDOMLY;
SELECT DISTINCT id, (SELECT count(*) FROM u WHERE u.id = 12 / x), 12 / x IN (SELECT id FROM u) FROM t JOIN wanted USING (id);
-- FILTER guards an aggregate's arguments and its sort keys.
SELECT sum(12 / x) FILTER (WHERE x <> 0), string_agg(id::text, ',' ORDER BY 12 / x) FILTER (WHERE x <> 0) FROM t;
SELECT sum(12 / x) FILTER (WHERE x IN (SELECT id FROM u)), sum(x + 1) FILTER (WHERE (SELECT y FROM u WHERE u.id = x) > 10) FROM t;
-- With no guard, the errors stand.
SELECT (SELECT y FROM u WHERE u.id <= x) FROM t;
SELECT id FROM t WHERE x = 1 OR 12 / x IN (SELECT id FROM u);
SELECT CASE WHEN x < 5 THEN (SELECT y FROM u) END FROM t;
SELECT CASE WHEN x < 0 THEN (SELECT y FROM u) END FROM t;

-- A subquery that refers to no outer column is guarded too.
create table hazard (x int, s text);
insert into hazard values (0, 'none'), (2, '2'), (4, '4');
select x, case when x > 9 then (select sum(8 / x) from hazard) else -1 end from hazard;
select x, case when x > 3 then (select sum(8 / x) from hazard) else -1 end from hazard;
select x, case when x > 3 then (select sum(8 / x) from hazard where x > 0) else -1 end from hazard;
select x, coalesce(x, (select max(s::int) from hazard)) from hazard;
select case when (select min(x) from hazard) = 0 then 0 else (select sum(8 / x) from hazard) end;
select x, case when x < 0 then exists (select from hazard where s::int > 5) end from hazard;
select x, case when x < 0 then x in (select 8 / x from hazard) end, case when x > 0 then x in (select 8 / (x + 2) from hazard) end from hazard;
select x, case when x = 2 then (select count(*) + 1 from hazard a, hazard b where a.x = b.x + 2 and a.x * 2 > 5) end from hazard;
select x, case when x > 0 then (select x + 1 from hazard where x > 9) end, case when x > 0 then (select count(x + 1) from hazard where x > 9) end from hazard;

-- What a subquery writes happens only if its branch is taken, and then once.
create table added (name text);
create sequence counter;
create function add(name text) returns int language sql as 'insert into added values (name) returning 9';
select coalesce((select min(x) from hazard), (select add('no'))), coalesce((select min(x) from hazard), (select * from add('no')));
select x, case when x > 99 then (select add('no')) when x > 98 then (select max(add('no')) from hazard) when x > 97 then (select nextval('counter')) end from hazard;
select x, case when x > 99 then (select add('no' || x)) when x > 98 then (select * from add('no' || x)) end from hazard;
select x, case when x >= 0 then (select add('once')) end, case when x >= 0 then (select nextval('counter')) end from hazard;
select x, case when x >= 0 then (select * from add('once too')) end, case when x = 2 then (select add('for ' || x)) end from hazard;
select name, nextval('counter') > 0 from added;
select nextval('counter');
