-- Input and output.
SELECT '{}'::int[], ' { 1 , 2 } '::int[], '{{1,2},{3,NULL}}'::int[], '[0:1]={5,6}'::int[], '[2][-1:0]={{a,b},{c,d}}'::text[];
SELECT '{{},{}}'::int[];
SELECT '{a b , "c\"d",null,"NULL",\null,"", e\ ,"{,}"}'::text[], '{1.50,NaN}'::numeric[], '{1.256}'::numeric(4,1)[], '{t,f}'::bool[], '{1 day}'::interval[];
SELECT '{abc,d}'::varchar(2)[], '{a}'::char(3)[], '{2020-01-02 03:04:05+02}'::timestamptz[], '{-0,1e300}'::float8[], '{-129,128,32767}'::int2[];
SELECT '{-9223372036854775808,9223372036854775807,-1,0,255,256}'::int8[];
SELECT '{1,2'::int[];
SELECT '{1,}'::int[];
SELECT '{,1}'::int[];
SELECT '{1} x'::int[];
SELECT '{{1},{2,3}}'::int[];
SELECT '{1,{2}}'::int[];
SELECT '{{1},2}'::int[];
SELECT '{"a"b}'::text[];
SELECT '{a"b"}'::text[];
SELECT '[1:3]={1,2}'::int[];
SELECT '[2:1]={}'::int[];
SELECT '{{{{{{{1}}}}}}}'::int[];
SELECT '[2147483647:2147483647]={1}'::int[];
SELECT '{x}'::int[];
SELECT '1'::int[];
-- Constructors and casts.
SELECT ARRAY[1, 2.5], ARRAY['a', NULL], ARRAY[[1, 2], [3, 4]], ARRAY[ARRAY[1], '{2}'], ARRAY[]::int[], ARRAY[NULL::int[], '{}'], ARRAY['1', 2.6]::int[];
SELECT ARRAY[1, 2]::text[], ARRAY[1, 2]::text, '{1,2}'::text::int[], '{1.5,2.5}'::numeric[]::int[], ARRAY[true]::text[], '[3:4]={1,NULL}'::int[]::float8[];
SELECT pg_typeof(ARRAY[1::int2, 2::int8])::text, pg_typeof(ARRAY['a'::varchar])::text, pg_typeof(ARRAY[now()])::text, pg_typeof(ARRAY[NULL])::text;
SELECT ARRAY[];
SELECT ARRAY[[1], [2, 3]];
SELECT ARRAY[ARRAY[1], NULL];
SELECT ARRAY[1, 'a'::text];
SELECT ARRAY[1]::date[];
SELECT ARRAY[100000]::int2[];
SELECT ARRAY[1]::int;
SELECT x FROM (SELECT ARRAY[1] UNION SELECT ARRAY[1.0] UNION ALL SELECT '{2.5}'::float8[]) u(x);
-- Subscripts.
SELECT a[1], a[1][2], a[2][1], a[3][1], a[1:1], a[:][2:], a[2][1:1], a[0:9][2:1], a[1:1][1:1][1:1], a[NULL][1], a[1:NULL] FROM (SELECT '{{1,2},{3,4}}'::int[] a) t;
SELECT a[0], a[1.4], a['2'], a[:1], a[1:], (a[1:])[1] FROM (SELECT '[0:2]={x,y,z}'::text[] a) t;
SELECT (1)[1];
SELECT (ARRAY[1])[true];
-- Operators and functions.
SELECT ARRAY[1] || 2, 0 || ARRAY[1], ARRAY[1] || ARRAY[2.5], ARRAY[1] || '{2}', ARRAY[1] || NULL, NULL::int[] || 1, ARRAY[1] || NULL::int, ARRAY['a'] || 'b'::text;
SELECT ARRAY[[1, 2]] || ARRAY[3, 4], ARRAY[3, 4] || ARRAY[[1, 2]], '[0:0]={1}'::int[] || ARRAY[2], 0 || '[5:5]={1}'::int[], array_cat(NULL::int[], NULL), array_cat('{}'::int[], NULL);
SELECT 'a' || 1, 1 || 'a', 'a' || 'b', 'a'::varchar || 'b'::char(3), array_append(NULL, NULL), array_prepend(1, '{}');
SELECT ARRAY[[1, 2]] || ARRAY[3];
SELECT ARRAY[[1]] || 2;
SELECT ARRAY['a'] || 'b';
SELECT ARRAY[1] || 'a'::text;
SELECT ARRAY[1, 2] @> ARRAY[2, 2], ARRAY[1] <@ '{}', ARRAY[1, NULL] @> ARRAY[NULL::int], ARRAY[1, 2] && '{2,9}', ARRAY[1] @> '{}', ARRAY[1.0] && ARRAY[1.00];
SELECT ARRAY(SELECT generate_series(1.0, 50)) @> ARRAY(SELECT generate_series(10.00, 40)), ARRAY(SELECT generate_series(1, 50)) && ARRAY(SELECT generate_series(51, 99));
SELECT ARRAY[1] = ARRAY[1::int8];
SELECT ARRAY[1, NULL] = ARRAY[1, NULL], ARRAY[1, 2] < ARRAY[1, NULL], ARRAY[1] < ARRAY[1, 0], '[0:0]={1}' = ARRAY[1], '[0:0]={1}' < ARRAY[1], ARRAY[1, 2] < ARRAY[[1, 2]];
SELECT greatest(ARRAY[1], ARRAY[2], NULL), least(ARRAY[1.5], ARRAY[2]), nullif(ARRAY[1], '{1}'), ARRAY[1] IN ('{1}', '{2}'), ARRAY[1] IS DISTINCT FROM NULL;
SELECT array_dims(a), array_ndims(a), array_length(a, 1), array_lower(a, 1), array_upper(a, 2), array_length(a, 0), cardinality(a)
FROM (VALUES ('{}'::int[]), ('[2:3]={1,2}'), ('{{1,2,3}}'), (NULL)) t(a);
SELECT cardinality('{1}');
SELECT array_position(a, 2), array_position(a, NULL), array_position(a, 2, 3), array_positions(a, 2), array_remove(a, 2), array_remove(a, NULL), array_replace(a, 2, NULL), array_replace(a, NULL, 0.5)
FROM (VALUES ('{}'::int[]), ('[0:3]={2,NULL,1,2}'), ('{2}'), (NULL)) t(a);
SELECT array_position(ARRAY[[1]], 1);
SELECT array_position(ARRAY[1], 1, NULL);
SELECT array_fill(7, ARRAY[2, 2]), array_fill(NULL::text, ARRAY[2], ARRAY[0]), array_fill(1, '{}'), array_fill(1, '{0}'), trim_array('[0:2]={1,2,3}'::int[], 1), trim_array(ARRAY[[1], [2]], 2);
SELECT array_fill(1, ARRAY[-1]);
SELECT array_fill(1, ARRAY[100000, 100000]);
SELECT array_fill(1, ARRAY[1], ARRAY[1, 1]);
SELECT array_fill(1, NULL);
SELECT trim_array(ARRAY[1], 2);
SELECT array_dims(array_shuffle('[0:2]={1,2,3}'::int[])), array_dims(array_sample('[0:2][2:2]={{1},{2},{3}}'::int[], 2)), array_shuffle(ARRAY[1, 2, 3]) @> '{1,2,3}', array_sample(ARRAY[1], 0);
SELECT array_sample(ARRAY[1], 2);
SELECT string_to_array('a,b,,c', ','), string_to_array('aéb', NULL, 'b'), string_to_array('ab', ''), string_to_array('', ','), string_to_array('a,,b', ',', ''), string_to_array(NULL, ',');
SELECT array_to_string(ARRAY[1, NULL, 2], ','), array_to_string(ARRAY[[NULL, true]], '-', '*'), array_to_string('{}'::int[], ','), array_to_string(ARRAY[1], NULL);
SELECT * FROM string_to_table('a|b|x', '|', 'x');
SELECT concat(VARIADIC ARRAY[1, NULL, 2]), concat_ws('-', VARIADIC ARRAY['a', 'b']), format('%s %s', VARIADIC ARRAY[1, 2]), concat(VARIADIC NULL::int[]), concat(ARRAY[1], 2);
SELECT concat(VARIADIC 1);
SELECT make_interval(days => 2, years => 1), make_interval(1, secs => 1.5), make_interval();
SELECT make_interval(1, years => 1);
-- ANY and ALL.
SELECT v, a, v = ANY (a), v <> ALL (a), v < ALL (a), v >= ANY (a) FROM (VALUES (1), (3), (NULL)) x(v), (VALUES ('{}'::int[]), ('{1,2}'), ('{{2},{NULL}}'), (NULL)) y(a);
SELECT v, v = ANY ('{}'), v = ANY ('{1,NULL}'), v <> ALL ('{1,2}'::int8[]), v = ANY (NULL), v > ALL (ARRAY[0, v - 1]), v = ANY (ARRAY[1.0, 2.5]), v = ALL ('{1}') FROM (VALUES (1), (3), (NULL)) x(v);
SELECT 'abc' LIKE ANY ('{x%,a%}'), 'abc' NOT ILIKE ALL (string_to_array(s, ',')), s::char(9) = ANY ('{"A%,b "}') FROM (VALUES ('A%,b'), ('x')) t(s);
SELECT 1 = ANY (1);
SELECT 1 + ANY ('{1}');
SELECT 1 = ANY (ARRAY['a']);
-- Tables.
CREATE TABLE t (a int[], id int, n numeric(4,1)[], s varchar(3)[]) DISTRIBUTED BY (a);
INSERT INTO t SELECT ARRAY[i % 3, i % 2], i, ARRAY[i / 4.0], ARRAY['k' || i % 4] FROM generate_series(1, 12) i;
INSERT INTO t VALUES ('{}', 13, NULL, '{NULL}'), (NULL, 14, '{}', NULL);
INSERT INTO t (id, s) VALUES (15, ARRAY['abcd']);
INSERT INTO t (id, s) VALUES (15, ARRAY[1]);
INSERT INTO t (id, a) VALUES (15, ARRAY['1']);
COPY t FROM STDIN;
{7,NULL}	16	{1.26}	{"a b","\\""}
\.
COPY (SELECT * FROM t WHERE id = 16) TO STDOUT (FORMAT csv);
SELECT a, count(*), array_agg(id ORDER BY id DESC), min(n), max(s) FROM t GROUP BY a ORDER BY a;
SELECT x.id, y.id FROM t x JOIN t y ON x.a = ARRAY[y.a[2], y.a[1]] WHERE x.id < 5;
SELECT id FROM t WHERE a = '{1,1}' OR id = ANY ('{2,3}');
SELECT array_agg(DISTINCT a[1]), array_agg(DISTINCT a) FILTER (WHERE id < 13), count(DISTINCT s), array_agg(id) FILTER (WHERE false) FROM t;
SELECT cardinality(array_agg(id)), array_dims(array_agg(a)), array_agg(id) @> '{1,12}' FROM t WHERE id < 13;
SELECT array_agg(a) FROM t WHERE id IN (1, 14);
SELECT array_agg(a) FROM t WHERE id = 13;
SELECT array_agg(ARRAY[id] || a) FROM t WHERE id IN (1, 13);
SELECT id, array_agg(id) OVER (ORDER BY id ROWS 2 PRECEDING), lag(a) OVER (ORDER BY id) FROM t WHERE id < 6;
SELECT id, ARRAY(SELECT y.id FROM t y WHERE y.a = x.a AND y.id > 3 ORDER BY -y.id), ARRAY(SELECT unnest(x.a) + 1) FROM t x WHERE id % 4 = 1;
SELECT ARRAY(SELECT a FROM t ORDER BY id LIMIT 2), ARRAY(SELECT 'x' WHERE false);
SELECT ARRAY(SELECT 1, 2);
SELECT count(*) FROM (SELECT DISTINCT x FROM (VALUES ('{1.0,0}'::numeric[]), ('{1,0.00}')) v(x)) d;
SELECT count(*) FROM (SELECT ARRAY[f], ARRAY[i], ARRAY[c] FROM (VALUES (0::float8, interval '1 day', 'a'::bpchar), ('-0', '24 hours', 'a ')) v(f, i, c) GROUP BY 1, 2, 3) d;
UPDATE t SET a[4] = 9, a[0] = 8, n[2:3] = '{1.11,2.22}', s[1] = NULL WHERE id IN (1, 13, 14) RETURNING *;
UPDATE t SET a[:1] = ARRAY[5, 6, 7], n[1:1] = NULL WHERE id = 1 RETURNING a, n;
UPDATE t SET a[1:3] = '{1}' WHERE id = 2;
UPDATE t SET a[1][1] = 1 WHERE id = 2;
UPDATE t SET a[NULL] = 1 WHERE id = 2;
UPDATE t SET s[1] = 'abcd' WHERE id = 2;
UPDATE t SET a[1] = 1, a = '{}';
UPDATE t SET a[2000000000] = 1 WHERE id = 2;
INSERT INTO t (id, a[2], a[3], n[1:2][1:2]) VALUES (20, 1, 2, '{{1,2},{3,4}}'), (21, NULL, 3, '{1,2,3,4,5}') RETURNING *;
INSERT INTO t (id, a[5]) SELECT 22, 1.6 RETURNING a;
UPDATE t SET n[2][1] = 9, n[1:1][2:2] = '{8}' WHERE id = 20 RETURNING n;
UPDATE t SET n[3][1] = 9 WHERE id = 20;
INSERT INTO t (a[1]) VALUES (DEFAULT);
CREATE TABLE u (k numeric[] PRIMARY KEY, v text[] DEFAULT '{}');
INSERT INTO u SELECT ARRAY[i] FROM generate_series(1, 5000) i;
INSERT INTO u VALUES ('{7.0}');
INSERT INTO u VALUES ('{7.0}') ON CONFLICT (k) DO UPDATE SET v[2] = 'again' RETURNING *;
ANALYZE u;
SELECT * FROM u WHERE k = '{7.00}' OR k > '{4998}';
ALTER TABLE u ALTER v TYPE varchar(9)[];
-- Long arrays that many rows share.
SELECT v = ANY (a), v <> ALL (a), count(*) FROM (SELECT nullif(i, 7) / 2.0 v FROM generate_series(1, 3000) i) x,
(SELECT ARRAY(SELECT nullif(i * k, 80)::numeric FROM generate_series(1, 50) i) a FROM generate_series(1, 3) k) y GROUP BY 1, 2;
SELECT count(*) FROM generate_series(1, 5000) i WHERE i::text = ANY (ARRAY(SELECT generate_series(1, 9000, 3)::text));
