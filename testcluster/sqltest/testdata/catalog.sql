-- Relations by oid and by name.
create schema other;
create table t (a int primary key) distributed by (a);
create table other."T" (a int) distributed by (a);
create view v as select * from t;
create sequence s;
select c.oid::regclass, n.nspname, c.relkind, c.relhasindex from pg_class c join pg_namespace n on n.oid = c.relnamespace
where n.nspname in ('public', 'other') order by c.oid::regclass::text;
select relkind from pg_catalog.pg_class where oid = 'other."T"'::pg_catalog.regclass;
select 0::regclass, 4000000000::oid::regclass, '-1'::oid, 't'::regclass = 'public.t'::regclass;
select 'nothing'::regclass;
select 5000000000::oid;
