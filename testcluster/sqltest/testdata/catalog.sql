-- Relations by oid and by name.
CREATE SCHEMA other;
CREATE TABLE t (a int PRIMARY KEY) DISTRIBUTED BY (a);
CREATE TABLE other."T" (a int) DISTRIBUTED BY (a);
CREATE VIEW v AS SELECT * FROM t;
CREATE SEQUENCE s;
SELECT c.oid::regclass::text AS name, n.nspname::text, c.relkind::text, c.relhasindex FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE n.nspname IN ('public', 'other') ORDER BY c.relname;
SELECT relkind::text FROM pg_catalog.pg_class WHERE oid = 'other."T"'::pg_catalog.regclass;
COPY (SELECT 0::regclass, 4000000000::oid::regclass, '-1'::oid, 't'::regclass = 'public.t'::regclass, 'public.v'::regclass) TO STDOUT;
SELECT 'nothing'::regclass::text;
SELECT 5000000000::oid;
