create type mood as enum ('sad', 'ok');
create domain positive as int check (value > 0);
create type pair as (a int, b text);
create table things (id int, name text, doc json);
insert into things values (1, 'ok', '{"n": 1}'), (2, 'sad', '{"n": -1}'), (3, null, null);

-- Stars in lists of values.
select v.* from things t, lateral (values (t.*), (0, 'x', null)) v;
select * from (values (0, (row(1, 'a')::pair).*)) v;
select * from things t, lateral (values (t.*), (1)) v;
insert into things values ((row(4, 'ok')::pair).*, default) returning *;
update things t set (id, name) = row((p).*) from (select row(5, 'ok')::pair p) s where id = 4 returning t.*;

-- A call that is a field or a cast.
select name(t), mood(name), positive(id), public.mood('ok') from things t;
select positive(-1);
select text(t) from things t;
select pair('(1,a)');
select date(1);

select id, doc is distinct from null, null is not distinct from doc, row(name) is distinct from null, null is distinct from null from things;
select nullif(date '2020-01-01', timestamp '2020-01-02'), nullif(date '2020-01-01', timestamptz '2020-01-01'), nullif(timestamp '2020-01-01', now());
select nullif(cidr '10.0.0.1', cidr '10/8'), nullif(1, 1.5), nullif(positive(2), 1), nullif('1', 1);
select r.* from things, json_to_record(doc) r (n positive) where id = 1;
select r.* from things, json_to_record(doc) r (n positive);
select to_regclass('things'), to_regclass('nothing');
select lower(name collate "C"), name collate "C" ~ '^o', upper('é' collate "C.utf8"), 'é' collate "C" like '_' from things;
select to_json(x) from (select a x from (select 1 p) a union all select b from (select 2 p) b) s;
select x from (select a x from (select 1 p) a union all select b from (select 2 q) b) s;

-- Dates and timestamps compare even where one cannot be converted to the other.
create table moments (d date, t timestamp, z timestamptz);
insert into moments values ('300000-01-01', '294276-12-31 23:00', 'infinity'), ('4714-11-24 BC', '4714-11-24 BC', '-infinity'), ('2020-01-01', '2020-01-01', '2020-01-01');
select a.d, b.t, b.z, a.d < b.t, a.d = b.t, a.d < b.z from moments a, moments b;
select d from moments where d > timestamptz '2020-01-01 12:00';
select t from moments where t < date '300000-01-01' and z <> date '300000-01-01';
set timezone = 'America/New_York';
select a.t, b.z, a.t < b.z, a.t = b.z from moments a, moments b;
set timezone = 'Asia/Tokyo';
select a.d, b.z, a.d < b.z from moments a, moments b;
reset timezone;
select d::timestamp from moments;

-- Infinite offsets of frames.
create table points (f float8, n numeric);
insert into points select x::float8, x::numeric from unnest('{-inf,-1,0,2,inf,NaN,NULL}'::text[]) x;
select f, count(*) over (order by f range between 'inf' preceding and 'inf' following), count(*) over (order by f desc range between 'inf' preceding and 'inf' following) from points;
select n, count(*) over (order by n range between 'inf' preceding and 'inf' preceding), count(*) over (order by n range between 'inf' following and 'inf' following) from points;
select f, count(*) over (order by f desc range between 'inf' preceding and 'inf' preceding), count(*) over (order by n desc range between 'inf' following and 'inf' following) from points;
select count(*) over (order by f range 'NaN' preceding) from points;
select count(*) over (order by n range 'NaN' preceding) from points;
select count(*) over (order by array[f] range '1' preceding) from points;
select count(*) over (order by f > 0 range '1' preceding) from points;
select count(*) over (order by f rows n preceding) from points;

-- With DISTINCT, an aggregate can be ordered only by its arguments.
select array_agg(distinct id % 2 order by id) from things;
select string_agg(distinct name::varchar, ',' order by name::varchar desc), array_agg(distinct positive(id) order by positive(id))::int[] from things;
