-- Window functions, with every kind of frame.
CREATE TABLE w (id int, p int, k int, n numeric, d date, f float8, s text) DISTRIBUTED BY (id);
INSERT INTO w SELECT i, nullif(i % 4, 3), nullif(i * 7 % 11, 5), nullif(i * 13 % 17, 2) * 0.25, date '2024-01-25' + i * 5 % 23, nullif(i % 9, 4) / 4.0, nullif(chr(97 + i % 5), 'c') FROM generate_series(1, 5000) i;
CREATE TABLE few AS SELECT * FROM w WHERE id <= 9 DISTRIBUTED RANDOMLY;
CREATE TABLE copied AS SELECT * FROM few DISTRIBUTED REPLICATED;
SELECT id, row_number() OVER (ORDER BY k, id), rank() OVER x, dense_rank() OVER x, percent_rank() OVER x, cume_dist() OVER x, ntile(4) OVER (ORDER BY id) FROM few WINDOW x AS (ORDER BY p DESC) ORDER BY id;
SELECT id, lag(s) OVER x, lead(n, 2, -1) OVER x, lag(id, p) OVER x, first_value(s) OVER (x ROWS 1 PRECEDING), last_value(k) OVER x, nth_value(id, 2) OVER x FROM few WINDOW x AS (PARTITION BY id % 2 ORDER BY id) ORDER BY id;
SELECT p, sum(k), sum(sum(k)) OVER (ORDER BY p), count(*) OVER (), avg(count(*)) FILTER (WHERE p > 0) OVER () FROM w GROUP BY p ORDER BY rank() OVER (ORDER BY sum(k) DESC, p);
SELECT * FROM (SELECT p, id, row_number() OVER (PARTITION BY p ORDER BY n DESC, id) AS r FROM w) t WHERE r <= 2 AND p = 1 AND id > 0 ORDER BY r;
SELECT count(*), sum(c) FROM w JOIN (SELECT id, count(*) OVER (PARTITION BY p) AS c FROM copied) t USING (id);
SELECT id, (SELECT max(r) FROM (SELECT rank() OVER (ORDER BY k) AS r FROM few b WHERE b.id < a.id) t) FROM few a ORDER BY id;
SELECT row_number() OVER (), id FROM (SELECT id FROM few ORDER BY id DESC) t ORDER BY 1;
SELECT count(*) OVER (), sum(id) OVER (PARTITION BY p) FROM few WHERE id < 0;
SELECT p FROM few ORDER BY p FETCH FIRST 3 ROWS WITH TIES;
SELECT p FROM few ORDER BY p DESC OFFSET 1 FETCH FIRST 2 ROWS WITH TIES;
SELECT rank() FROM few;
SELECT ntile(0) OVER () FROM few;
SELECT nth_value(id, 0) OVER () FROM few;
SELECT sum(rank() OVER ()) FROM few;
SELECT rank() OVER (ORDER BY rank() OVER ()) FROM few;
SELECT abs(id) OVER () FROM few;
SELECT rank() OVER y FROM few;
SELECT sum(id) OVER (ORDER BY id ROWS -1 PRECEDING) FROM few;
SELECT sum(id) OVER (ORDER BY id ROWS NULL PRECEDING) FROM few;
SELECT sum(id) OVER (ORDER BY id ROWS k PRECEDING) FROM few;
SELECT sum(id) OVER (ORDER BY id, k RANGE 1 PRECEDING) FROM few;
SELECT sum(id) OVER (ORDER BY s RANGE 1 PRECEDING) FROM few;
SELECT sum(id) OVER (GROUPS 1 PRECEDING) FROM few;
SELECT lag(id, 'x'::text) OVER () FROM few;
SELECT 1 FROM few WHERE rank() OVER () = 1;
SELECT rank() OVER () FROM few GROUP BY 1;
SELECT sum(k) OVER () FROM few GROUP BY p;
SELECT md5(string_agg(v, ' ' ORDER BY id)) FROM (SELECT id, concat_ws(',', sum(n) OVER x, count(*) FILTER (WHERE k > 3) OVER x, min(s) OVER x, avg(id) OVER x, first_value(id) OVER x, last_value(id) OVER x, nth_value(id, 3) OVER x, md5(string_agg(s, '') OVER x)) AS v FROM w WHERE id <= 900
WINDOW x AS (ORDER BY k NULLS FIRST, id ROWS BETWEEN 40 FOLLOWING AND UNBOUNDED FOLLOWING)) t;
SELECT md5(string_agg(v, ' ' ORDER BY id)) FROM (SELECT id, concat_ws(',', sum(n) OVER x, count(*) FILTER (WHERE k > 3) OVER x, min(s) OVER x, avg(id) OVER x) AS v FROM w WHERE id <= 900
WINDOW x AS (ORDER BY f RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)) t;
SELECT md5(string_agg(v, ' ' ORDER BY id)) FROM (SELECT id, concat_ws(',', sum(n) OVER x, count(*) FILTER (WHERE k > 3) OVER x, min(s) OVER x, avg(id) OVER x, first_value(id) OVER x, last_value(id) OVER x, nth_value(id, 3) OVER x, md5(string_agg(s, '') OVER x)) AS v FROM w WHERE id <= 900
WINDOW x AS (PARTITION BY id / 7 ORDER BY k, id ROWS BETWEEN 1 FOLLOWING AND 1 FOLLOWING EXCLUDE GROUP)) t;
SELECT md5(string_agg(v, ' ' ORDER BY id)) FROM (SELECT id, concat_ws(',', sum(n) OVER x, count(*) FILTER (WHERE k > 3) OVER x, min(s) OVER x, avg(id) OVER x, first_value(id) OVER x, last_value(id) OVER x, nth_value(id, 3) OVER x, md5(string_agg(s, '') OVER x)) AS v FROM w WHERE id <= 60
WINDOW x AS (PARTITION BY id / 7 ORDER BY d DESC, id ROWS BETWEEN CURRENT ROW AND CURRENT ROW)) t;
SELECT md5(string_agg(v, ' ' ORDER BY id)) FROM (SELECT id, concat_ws(',', sum(n) OVER x, count(*) FILTER (WHERE k > 3) OVER x, min(s) OVER x, avg(id) OVER x) AS v FROM w WHERE id <= 900
WINDOW x AS (PARTITION BY id / 7 ORDER BY d GROUPS BETWEEN 700 FOLLOWING AND 2 FOLLOWING EXCLUDE TIES)) t;
SELECT md5(string_agg(v, ' ' ORDER BY id)) FROM (SELECT id, concat_ws(',', sum(n) OVER x, count(*) FILTER (WHERE k > 3) OVER x, min(s) OVER x, avg(id) OVER x) AS v FROM w WHERE id <= 2600
WINDOW x AS (PARTITION BY id / 7 ORDER BY k DESC NULLS LAST RANGE BETWEEN 3 FOLLOWING AND UNBOUNDED FOLLOWING EXCLUDE CURRENT ROW)) t;
SELECT md5(string_agg(v, ' ' ORDER BY id)) FROM (SELECT id, concat_ws(',', sum(n) OVER x, count(*) FILTER (WHERE k > 3) OVER x, min(s) OVER x, avg(id) OVER x) AS v FROM w WHERE id <= 900
WINDOW x AS (PARTITION BY id / 7 ORDER BY d GROUPS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW EXCLUDE CURRENT ROW)) t;
SELECT md5(string_agg(v, ' ' ORDER BY id)) FROM (SELECT id, concat_ws(',', sum(n) OVER x, count(*) FILTER (WHERE k > 3) OVER x, min(s) OVER x, avg(id) OVER x, first_value(id) OVER x, last_value(id) OVER x, nth_value(id, 3) OVER x, md5(string_agg(s, '') OVER x)) AS v FROM w WHERE id <= 60
WINDOW x AS (ORDER BY f, id ROWS BETWEEN 700 FOLLOWING AND 700 FOLLOWING)) t;
SELECT md5(string_agg(v, ' ' ORDER BY id)) FROM (SELECT id, concat_ws(',', sum(n) OVER x, count(*) FILTER (WHERE k > 3) OVER x, min(s) OVER x, avg(id) OVER x) AS v FROM w WHERE id <= 2600
WINDOW x AS (ORDER BY n DESC NULLS LAST GROUPS BETWEEN CURRENT ROW AND 700 FOLLOWING EXCLUDE TIES)) t;
SELECT md5(string_agg(v, ' ' ORDER BY id)) FROM (SELECT id, concat_ws(',', sum(n) OVER x, count(*) FILTER (WHERE k > 3) OVER x, min(s) OVER x, avg(id) OVER x) AS v FROM w WHERE id <= 2600
WINDOW x AS (PARTITION BY p ORDER BY n DESC RANGE BETWEEN 0 FOLLOWING AND UNBOUNDED FOLLOWING)) t;
SELECT md5(string_agg(v, ' ' ORDER BY id)) FROM (SELECT id, concat_ws(',', sum(n) OVER x, count(*) FILTER (WHERE k > 3) OVER x, min(s) OVER x, avg(id) OVER x) AS v FROM w WHERE id <= 2600
WINDOW x AS (ORDER BY d DESC NULLS LAST RANGE BETWEEN CURRENT ROW AND '0 days'::interval FOLLOWING)) t;
SELECT md5(string_agg(v, ' ' ORDER BY id)) FROM (SELECT id, concat_ws(',', sum(n) OVER x, count(*) FILTER (WHERE k > 3) OVER x, min(s) OVER x, avg(id) OVER x) AS v FROM w WHERE id <= 60
WINDOW x AS (PARTITION BY p ORDER BY n GROUPS BETWEEN UNBOUNDED PRECEDING AND 0 PRECEDING EXCLUDE GROUP)) t;
SELECT md5(string_agg(v, ' ' ORDER BY id)) FROM (SELECT id, concat_ws(',', sum(n) OVER x, count(*) FILTER (WHERE k > 3) OVER x, min(s) OVER x, avg(id) OVER x, first_value(id) OVER x, last_value(id) OVER x, nth_value(id, 3) OVER x, md5(string_agg(s, '') OVER x)) AS v FROM w WHERE id <= 900
WINDOW x AS (PARTITION BY id / 7 ORDER BY d, id ROWS BETWEEN CURRENT ROW AND 1 FOLLOWING)) t;
SELECT md5(string_agg(v, ' ' ORDER BY id)) FROM (SELECT id, concat_ws(',', sum(n) OVER x, count(*) FILTER (WHERE k > 3) OVER x, min(s) OVER x, avg(id) OVER x, first_value(id) OVER x, last_value(id) OVER x, nth_value(id, 3) OVER x, md5(string_agg(s, '') OVER x)) AS v FROM w WHERE id <= 900
WINDOW x AS (PARTITION BY p ORDER BY d NULLS FIRST, id ROWS BETWEEN 2 FOLLOWING AND UNBOUNDED FOLLOWING EXCLUDE CURRENT ROW)) t;
SELECT md5(string_agg(v, ' ' ORDER BY id)) FROM (SELECT id, concat_ws(',', sum(n) OVER x, count(*) FILTER (WHERE k > 3) OVER x, min(s) OVER x, avg(id) OVER x) AS v FROM w WHERE id <= 900
WINDOW x AS (ORDER BY n NULLS FIRST RANGE BETWEEN 0 PRECEDING AND UNBOUNDED FOLLOWING)) t;
SELECT md5(string_agg(v, ' ' ORDER BY id)) FROM (SELECT id, concat_ws(',', sum(n) OVER x, count(*) FILTER (WHERE k > 3) OVER x, min(s) OVER x, avg(id) OVER x, first_value(id) OVER x, last_value(id) OVER x, nth_value(id, 3) OVER x, md5(string_agg(s, '') OVER x)) AS v FROM w WHERE id <= 900
WINDOW x AS (PARTITION BY id / 7 ORDER BY n DESC NULLS LAST, id ROWS BETWEEN 700 PRECEDING AND UNBOUNDED FOLLOWING)) t;
SELECT md5(string_agg(v, ' ' ORDER BY id)) FROM (SELECT id, concat_ws(',', sum(n) OVER x, count(*) FILTER (WHERE k > 3) OVER x, min(s) OVER x, avg(id) OVER x) AS v FROM w WHERE id <= 60
WINDOW x AS (PARTITION BY p ORDER BY d DESC NULLS LAST GROUPS BETWEEN 0 PRECEDING AND CURRENT ROW)) t;
SELECT md5(string_agg(v, ' ' ORDER BY id)) FROM (SELECT id, concat_ws(',', sum(n) OVER x, count(*) FILTER (WHERE k > 3) OVER x, min(s) OVER x, avg(id) OVER x) AS v FROM w WHERE id <= 60
WINDOW x AS (PARTITION BY id / 7 ORDER BY n DESC NULLS LAST RANGE BETWEEN 2 PRECEDING AND 2 PRECEDING EXCLUDE TIES)) t;
SELECT md5(string_agg(v, ' ' ORDER BY id)) FROM (SELECT id, concat_ws(',', sum(n) OVER x, count(*) FILTER (WHERE k > 3) OVER x, min(s) OVER x, avg(id) OVER x) AS v FROM w WHERE id <= 2600
WINDOW x AS (ORDER BY n RANGE BETWEEN CURRENT ROW AND CURRENT ROW EXCLUDE GROUP)) t;
SELECT md5(string_agg(v, ' ' ORDER BY id)) FROM (SELECT id, concat_ws(',', sum(n) OVER x, count(*) FILTER (WHERE k > 3) OVER x, min(s) OVER x, avg(id) OVER x) AS v FROM w WHERE id <= 900
WINDOW x AS (ORDER BY k DESC NULLS LAST RANGE BETWEEN 3 FOLLOWING AND 3 FOLLOWING EXCLUDE GROUP)) t;
SELECT md5(string_agg(v, ' ' ORDER BY id)) FROM (SELECT id, concat_ws(',', sum(n) OVER x, count(*) FILTER (WHERE k > 3) OVER x, min(s) OVER x, avg(id) OVER x, first_value(id) OVER x, last_value(id) OVER x, nth_value(id, 3) OVER x, md5(string_agg(s, '') OVER x)) AS v FROM w WHERE id <= 900
WINDOW x AS (PARTITION BY id / 7 ORDER BY n NULLS FIRST, id ROWS BETWEEN CURRENT ROW AND 2 FOLLOWING)) t;
SELECT md5(string_agg(v, ' ' ORDER BY id)) FROM (SELECT id, concat_ws(',', sum(n) OVER x, count(*) FILTER (WHERE k > 3) OVER x, min(s) OVER x, avg(id) OVER x) AS v FROM w WHERE id <= 2600
WINDOW x AS (ORDER BY f DESC RANGE BETWEEN UNBOUNDED PRECEDING AND 0 PRECEDING)) t;
SELECT md5(string_agg(v, ' ' ORDER BY id)) FROM (SELECT id, concat_ws(',', sum(n) OVER x, count(*) FILTER (WHERE k > 3) OVER x, min(s) OVER x, avg(id) OVER x) AS v FROM w WHERE id <= 2600
WINDOW x AS (PARTITION BY p ORDER BY d NULLS FIRST RANGE BETWEEN CURRENT ROW AND CURRENT ROW EXCLUDE TIES)) t;
SELECT md5(string_agg(v, ' ' ORDER BY id)) FROM (SELECT id, concat_ws(',', sum(n) OVER x, count(*) FILTER (WHERE k > 3) OVER x, min(s) OVER x, avg(id) OVER x, first_value(id) OVER x, last_value(id) OVER x, nth_value(id, 3) OVER x, md5(string_agg(s, '') OVER x)) AS v FROM w WHERE id <= 60
WINDOW x AS (PARTITION BY id / 7 ORDER BY k NULLS FIRST, id ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE CURRENT ROW)) t;
SELECT md5(string_agg(v, ' ' ORDER BY id)) FROM (SELECT id, concat_ws(',', sum(n) OVER x, count(*) FILTER (WHERE k > 3) OVER x, min(s) OVER x, avg(id) OVER x) AS v FROM w WHERE id <= 2600
WINDOW x AS (PARTITION BY id / 7 ORDER BY f GROUPS BETWEEN 700 PRECEDING AND 2 PRECEDING EXCLUDE CURRENT ROW)) t;
SELECT md5(string_agg(v, ' ' ORDER BY id)) FROM (SELECT id, concat_ws(',', sum(n) OVER x, count(*) FILTER (WHERE k > 3) OVER x, min(s) OVER x, avg(id) OVER x, first_value(id) OVER x, last_value(id) OVER x, nth_value(id, 3) OVER x, md5(string_agg(s, '') OVER x)) AS v FROM w WHERE id <= 900
WINDOW x AS (ORDER BY f NULLS FIRST, id ROWS BETWEEN CURRENT ROW AND CURRENT ROW)) t;
SELECT md5(string_agg(v, ' ' ORDER BY id)) FROM (SELECT id, concat_ws(',', sum(n) OVER x, count(*) FILTER (WHERE k > 3) OVER x, min(s) OVER x, avg(id) OVER x, first_value(id) OVER x, last_value(id) OVER x, nth_value(id, 3) OVER x, md5(string_agg(s, '') OVER x)) AS v FROM w WHERE id <= 60
WINDOW x AS (PARTITION BY id / 7 ORDER BY n DESC, id ROWS BETWEEN 700 PRECEDING AND 40 PRECEDING)) t;
SELECT md5(string_agg(v, ' ' ORDER BY id)) FROM (SELECT id, concat_ws(',', sum(n) OVER x, count(*) FILTER (WHERE k > 3) OVER x, min(s) OVER x, avg(id) OVER x, first_value(id) OVER x, last_value(id) OVER x, nth_value(id, 3) OVER x, md5(string_agg(s, '') OVER x)) AS v FROM w WHERE id <= 60
WINDOW x AS (PARTITION BY id / 7 ORDER BY f DESC NULLS LAST, id ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)) t;
SELECT md5(string_agg(v, ' ' ORDER BY id)) FROM (SELECT id, concat_ws(',', sum(n) OVER x, count(*) FILTER (WHERE k > 3) OVER x, min(s) OVER x, avg(id) OVER x) AS v FROM w WHERE id <= 60
WINDOW x AS (ORDER BY k RANGE BETWEEN CURRENT ROW AND 1 FOLLOWING EXCLUDE GROUP)) t;
SELECT md5(string_agg(v, ' ' ORDER BY id)) FROM (SELECT id, concat_ws(',', sum(n) OVER x, count(*) FILTER (WHERE k > 3) OVER x, min(s) OVER x, avg(id) OVER x) AS v FROM w WHERE id <= 60
WINDOW x AS (PARTITION BY p ORDER BY f RANGE BETWEEN 0 FOLLOWING AND UNBOUNDED FOLLOWING EXCLUDE TIES)) t;
