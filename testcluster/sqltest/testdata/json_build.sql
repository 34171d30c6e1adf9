-- Making JSON of SQL values, and SQL values of JSON.
SET TIME ZONE 'Asia/Kolkata';
SELECT to_json(1.50), to_json('NaN'::float8), to_json(1e100::float8), to_jsonb(1e20::float8), to_json(true), to_json(E'a"\n\x01'::text), to_json('a'::char(3)), to_json(NULL::int);
SELECT to_json(date '2020-01-02'), to_json(timestamp '2020-01-02 03:04:05.6'), to_json(timestamptz '2020-01-02 03:04:05Z'), to_jsonb(timestamp 'infinity'), to_json(interval '1 day');
SELECT to_json(timestamptz '0044-03-15 12:00Z BC'), to_json(timestamp '0044-03-15 12:00 BC'), to_json(date '0044-03-15 BC');
SELECT to_json('a');
SELECT to_json('{{1,2},{3,NULL}}'::int[]), to_jsonb('{}'::text[]), array_to_json('{{1,2},{3,4}}'::int[], true), to_json(ARRAY['{"b": 1,  "a":2}'::json]), to_json(ARRAY['{"b":1,"a":2}'::jsonb]);
SELECT row_to_json(ROW(1, 'a', NULL, ROW(2), ARRAY[1])), row_to_json(ROW(1, 2), true), to_jsonb(ROW(1.0, 'x'::text));
SELECT row_to_json(t), to_jsonb(t) FROM (SELECT 1 AS b, 'x'::text AS a, 2 AS b) t;
SELECT json_build_array(), json_build_object(), jsonb_build_array(), jsonb_build_object(), json_build_array(1, 'a', NULL, ARRAY[1], '{"a" : 1}'::json), jsonb_build_array(NULL, 1.0);
SELECT json_build_object('b', 1, 2, NULL, true, 'x', date '2020-01-02', ARRAY[1], 'b', 2), jsonb_build_object('b', 1, 2.50, NULL, true, 'x', 'b', 2);
SELECT json_build_array(VARIADIC ARRAY[1, NULL]), jsonb_build_object(VARIADIC ARRAY['a', 'b']), json_build_array(VARIADIC NULL::int[]), json_build_object(VARIADIC '{}'::text[]);
SELECT json_build_object('a');
SELECT json_build_object(NULL, 1);
SELECT jsonb_build_object(NULL, 1);
SELECT json_build_object(ARRAY[1], 1);
SELECT jsonb_build_object('"a"'::jsonb, 1);
SELECT json_object('{a,1,b,NULL}'), jsonb_object('{{a,1},{a,2}}'), json_object('{a,b}', '{1,NULL}'), json_object('{}'), jsonb_object('{}', '{}');
SELECT json_object('{a}');
SELECT json_object('{{a,b,c},{a,b,c}}');
SELECT jsonb_object('{a,b}', '{1}');
SELECT jsonb_object('{NULL,1}');
SELECT jsonb_set_lax('{"a":1}', '{a}', NULL), jsonb_set_lax('{"a":1}', '{a}', NULL, true, 'delete_key'), jsonb_set_lax('{"a":1}', '{a}', NULL, null_value_treatment => 'return_target'), jsonb_set_lax('{"a":1}', '{b}', '2', true, 'x');
SELECT jsonb_set_lax('{"a":1}', '{a}', NULL, true, 'raise_exception');
SELECT jsonb_set_lax('{"a":1}', '{a}', '1', true, NULL);

-- Aggregates.
CREATE TABLE item (id int, kind text, v int, at timestamptz);
INSERT INTO item VALUES (1, 'a', 10, '2020-01-01Z'), (2, 'a', NULL, NULL), (3, 'b', 30, '2020-06-01Z'), (4, 'b', 30, NULL), (5, NULL, NULL, NULL);
SELECT json_agg(v ORDER BY id), jsonb_agg(v ORDER BY id), json_agg_strict(v ORDER BY id), jsonb_agg(DISTINCT v), jsonb_agg(at ORDER BY id) FILTER (WHERE id < 3) FROM item;
SELECT json_agg(t ORDER BY id), json_agg(CASE WHEN id <> 2 THEN ARRAY[id] END ORDER BY id) FROM item t;
SELECT kind, jsonb_object_agg(id, at), jsonb_object_agg_strict(id, v), json_object_agg(id, v ORDER BY id), json_object_agg_unique_strict(id, v ORDER BY id), jsonb_agg_strict(v) FROM item GROUP BY kind;
SELECT jsonb_object_agg(id, at), jsonb_array_length(jsonb_agg(v)) FROM item;
SELECT json_agg(v), jsonb_object_agg(id, v) FROM item WHERE id > 9;
SELECT id, jsonb_agg(at) OVER (ORDER BY id ROWS 1 PRECEDING), json_object_agg(id, v) OVER (ORDER BY id) FROM item;
SELECT json_object_agg(kind, v) FROM item;
SELECT jsonb_object_agg(kind, v) FROM item;
SELECT jsonb_object_agg_unique(kind, v) FROM item WHERE id < 5;
SELECT json_object_agg_unique_strict(kind, v) FROM item WHERE id < 3;
SELECT json_agg(DISTINCT to_json(v)) FROM item;

-- Records.
SELECT * FROM json_to_record('{"a": 1, "b": [1, 2], "c": {"x" : 1}, "d": "s", "e": "2020-01-02 03:04", "a": 2, "f": "{1}"}') t(a int, b int[], c json, d jsonb, e timestamptz, f int[], z text);
SELECT * FROM jsonb_to_recordset('[{"a": 1.25, "b": [[1], [null]]}, {"b": [], "c": {"x":[1]}}, {"b": [[]]}]') t(a numeric(3,1), b text[], c text);
SELECT * FROM jsonb_to_record('{"a": [[1], 2]}') t(a int[]);
SELECT * FROM jsonb_to_record('{"a": [[1], [2, 3]]}') t(a int[]);
SELECT * FROM jsonb_to_record('{"a": [1, [2]]}') t(a text[]);
SELECT * FROM jsonb_to_record('{"a": 1}') t(a int[]);
SELECT * FROM jsonb_to_record('{"a": "abc"}') t(a varchar(2));
SELECT * FROM jsonb_to_record(NULL) t(a int);
SELECT * FROM jsonb_to_recordset(NULL) t(a int);
SELECT * FROM jsonb_to_record('{}');
SELECT jsonb_to_record('{}');
SELECT * FROM json_populate_record(NULL::item, '{"id": 1, "kind": [1,  2], "other": 0}');
SELECT jsonb_populate_record(t, '{"v": null, "kind": "z"}'), jsonb_populate_record(t, NULL) FROM item t WHERE id = 1;
SELECT * FROM jsonb_populate_recordset(ROW(0, 'k', 1, NULL)::item, '[{"id": 1}, {"v": 2}]');
SELECT jsonb_populate_record(ROW(1, 2), '{"f2": 3}');
SELECT * FROM jsonb_to_record('{"r": {"id": 1}, "s": [{"v": 2}]}') t(r item, s item[]);
SELECT jsonb_populate_record(1, '{}');

-- SQL/JSON.
SELECT JSON_OBJECT(), JSON_ARRAY(), JSON_OBJECT('a': 1, 'b' VALUE NULL), JSON_OBJECT('a': 1, 'b': NULL ABSENT ON NULL), JSON_ARRAY(1, NULL, 'a'), JSON_ARRAY(1, NULL NULL ON NULL);
SELECT JSON_OBJECT('b': 1, 'a': 2 RETURNING jsonb), JSON_OBJECT('b': 1, 'a': '[1]'::jsonb), JSON_ARRAY('[1,2]' FORMAT JSON, '[1,2]'), JSON_ARRAY(1 RETURNING text), JSON_ARRAY(JSON_ARRAY(1 RETURNING text));
SELECT pg_typeof(JSON_ARRAY(1))::text, pg_typeof(JSON_ARRAY('1'::jsonb))::text, pg_typeof(JSON_ARRAY(1 RETURNING varchar(9)))::text, JSON_ARRAY('1'::jsonb, 2 RETURNING text), JSON_OBJECT('b': '1'::jsonb, 'a': 2 RETURNING json);
SELECT JSON_ARRAY(1, 2 RETURNING varchar(3));
SELECT JSON_ARRAY(1 RETURNING int);
SELECT JSON_ARRAY(1 RETURNING int FORMAT JSON);
SELECT JSON_ARRAY(1 RETURNING text FORMAT JSON ENCODING UTF8);
SELECT JSON_ARRAY(1 FORMAT JSON);
SELECT JSON_ARRAY('1' FORMAT JSON ENCODING UTF8);
SELECT JSON_ARRAY('x' FORMAT JSON);
SELECT JSON_OBJECT('a': 1, 'a': NULL ABSENT ON NULL WITH UNIQUE KEYS);
SELECT JSON_OBJECT(NULL: 1);
SELECT JSON_ARRAY(SELECT v FROM item ORDER BY id), JSON_ARRAY(SELECT v FROM item WHERE false), JSON_ARRAY(SELECT 1 RETURNING jsonb);
SELECT JSON_ARRAY(SELECT 1, 2);
SELECT JSON_ARRAYAGG(v ORDER BY id), JSON_ARRAYAGG(v ORDER BY id NULL ON NULL RETURNING jsonb), JSON_OBJECTAGG(id: v ABSENT ON NULL WITH UNIQUE RETURNING jsonb) FILTER (WHERE id > 1) FROM item;
SELECT kind, JSON_ARRAYAGG(to_jsonb(v) ORDER BY id), JSON_OBJECT('k': kind, 'n': count(*)) FROM item GROUP BY kind;
SELECT id, JSON_OBJECTAGG(id: v) OVER (ORDER BY id) FROM item;
SELECT t, t IS JSON, t IS NOT JSON, t IS JSON SCALAR, t IS JSON ARRAY, t IS JSON OBJECT, t IS JSON WITH UNIQUE KEYS
FROM (VALUES (''), (NULL), ('1'), (' [1] '), ('{"a":1,"a":2}'), ('[{"a":1},{"a":{"a":1}}]'), ('[{"a":1,"\u0061":1}]'), ('{'), ('"\u0000"')) v(t);
SELECT '[]'::jsonb IS JSON ARRAY, '{"a":1,"a":1}'::json IS JSON WITH UNIQUE, '1' IS JSON, NULL IS JSON;
SELECT 1 IS JSON;

-- Columns, keys and subscripts.
CREATE TABLE doc (k jsonb, j json, p jsonpath) DISTRIBUTED BY (k);
INSERT INTO doc SELECT jsonb_build_object('n', i % 3, 'a', '[1]'::jsonb), to_json(i), '$.n' FROM generate_series(1, 30) i;
INSERT INTO doc VALUES ('{"a": [1.00], "n": 1.0}', ' 0', '$.a'), (NULL, NULL, NULL), ('null', 'null', 'strict $.a');
SELECT count(*), (k -> 'n')::int, count(*) FILTER (WHERE k @? p) FROM doc GROUP BY k;
SELECT count(*) FROM doc a JOIN doc b USING (k);
SELECT count(*) FROM doc WHERE k = '{"n": 1.000, "a": [1]}';
SELECT j, e.key, e.value FROM doc, jsonb_each(k) e WHERE j::text = ' 0';
SELECT j FROM doc ORDER BY j;
SELECT DISTINCT j FROM doc;
SELECT j = j FROM doc;
CREATE TABLE tree (id int PRIMARY KEY, v jsonb);
INSERT INTO tree VALUES (1, NULL), (2, '{"a": {"b": 1}}'), (3, '{"a": {}}');
UPDATE tree SET v['a']['c'][2]['d'] = '1', v['z'] = NULL;
SELECT * FROM tree;
UPDATE tree SET v['a']['c'][-1] = to_jsonb(id) RETURNING v['a']['c'];
UPDATE tree SET v['a']['c'][-9] = '1';
UPDATE tree SET v['z']['y'] = '1';
UPDATE tree SET v[NULL] = '1';
UPDATE tree SET v['a'] = 1;
INSERT INTO tree (id, v[1]) VALUES (4, '"x"') RETURNING v;
SELECT v[1:2] FROM tree;
SELECT v[1.5] FROM tree;
SELECT v[1::bigint] FROM tree;
SELECT v['a'::varchar], v[1::smallint] FROM tree WHERE id > 2;
SELECT ('{}'::json)['a'];

-- Other types.
CREATE TYPE mood AS ENUM ('sad');
CREATE DOMAIN amount AS int CHECK (VALUE > 0);
SELECT jsonb_build_object('sad'::mood, 1::amount, time '12:00', timetz '12:00+03', '\x01'::bytea, inet '10.0.0.1', 'a', ARRAY['sad'::mood], 'o', 1::oid);
SELECT * FROM jsonb_to_record('{"m": "sad", "t": "12:00"}') t(m mood, t time);
SELECT JSON_ARRAY(1 RETURNING bytea), JSON_ARRAY('\x5b315d'::bytea FORMAT JSON ENCODING UTF8), '\x5b315d'::bytea IS JSON ARRAY;
SELECT JSON_ARRAY(1 RETURNING bytea FORMAT JSON ENCODING UTF16);
