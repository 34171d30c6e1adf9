-- Enough rows that the run with little memory spills.
create table t as select i, i % 7 few, i % 900 many, nullif(i * 3 % 5000, 9) holed, 'row ' || i * 7 % 1000 s from generate_series(1, 6000) i DISTRIBUTED BY (i);
-- States that grow after the table of groups is full, beside some that do not.
select few, length(string_agg(s, ',')), cardinality(array_agg(holed) filter (where i % 2 = 0)), count(*), max(s), count(distinct s) from t group by few;
select sum(length(a) * many), sum(jsonb_array_length(j) * many), sum(n) from (select many, string_agg(s, '') a, jsonb_agg(i) j, sum(i) n from t group by many) g;
select sum(hashed) from (select many * length(a) + ascii(right(a, 1)) + p + coalesce(d[2], -1) + coalesce(m, -2) hashed from (
  select many, string_agg(s, '' order by i desc) a, percentile_cont(0.25) within group (order by holed) p,
    percentile_disc(array[1, 0.5, null, 0]) within group (order by i) filter (where many % 3 = 0) d, mode() within group (order by few) filter (where many > 850) m
  from t group by many) g) h;
select few, percentile_cont(array[0, 0.001, 0.5, 0.5, 1]) within group (order by holed desc), percentile_disc(few / 6.0) within group (order by s) from t group by few;
-- NOT IN, with NULLs on either side.
select count(*) from t where holed not in (select i * 2 from t);
select count(*) from t where i not in (select holed from t);
select holed in (select i * 2 from t), i in (select holed from t), count(*) from t group by 1, 2;
select (holed, few) in (select i, nullif(few, 3) from t), count(*) from t group by 1;
select count(*) from t where (i, nullif(many, 5)) not in (select holed, many from t);
