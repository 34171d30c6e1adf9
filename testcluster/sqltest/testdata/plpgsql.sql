-- Control flow, variables and errors.
CREATE FUNCTION fib(n int) RETURNS bigint LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN IF n < 2 THEN RETURN n; ELSIF n = 2 THEN RETURN 1; ELSE RETURN fib(n - 1) + fib(n - 2); END IF;
END $$;
CREATE TABLE t (id int PRIMARY KEY, name text, price numeric(6,2));
INSERT INTO t SELECT i, 'n' || i, i * 1.5 FROM generate_series(1, 12) i;
SELECT id, fib(id) FROM t WHERE fib(id) > 20;
CREATE FUNCTION loops() RETURNS text LANGUAGE plpgsql AS $$
<<top>>
DECLARE s text := ''; i int = 0; x int; a int[]; k CONSTANT int NOT NULL DEFAULT 2;
BEGIN
  <<outer_loop>> LOOP
    i := i + 1;
    CONTINUE WHEN i = 2;
    FOR j IN REVERSE 10..1 BY k LOOP
      CONTINUE outer_loop WHEN j < 7;
      EXIT outer_loop WHEN i > 3;
      s := s || i || ':' || j || ' ';
    END LOOP;
  END LOOP outer_loop;
  WHILE i > 0 LOOP i := i - 3; END LOOP;
  FOR i IN 1..0 LOOP NULL; END LOOP;
  s := s || found || i;
  FOREACH x IN ARRAY ARRAY[[1,2],[NULL,4]] LOOP s := s || coalesce(x, 0); END LOOP;
  FOREACH a SLICE 1 IN ARRAY ARRAY[[1,2],[3,4]] LOOP s := s || a::text; END LOOP;
  <<b>> DECLARE i int := top.i * 10; BEGIN s := s || b.i; EXIT b; s := 'never'; END;
  CASE i WHEN 1, -2 THEN s := s || 'one'; ELSE s := s || 'other'; END CASE;
  CASE WHEN NULL THEN s := 'no'; WHEN i < 0 THEN s := s || 'neg'; END CASE;
  FOR i IN 2147483646..2147483647 LOOP s := s || '.'; END LOOP;
  RETURN s || found;
END $$;
SELECT loops();
CREATE TYPE pair AS (a int, b text);
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE FUNCTION parts(n int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE p pair; a int[]; ps pair[]; j jsonb := '{}'; m mood := 'sad'; v varchar(3); d numeric(4,1); b boolean; i n%TYPE; z ALIAS FOR $1; c char(3) := 'x';
BEGIN
  p.a := n; p.b = 5; a[2] := '7'; a[3] := 2.6; ps[1] := p; ps[1].b := 'in'; j['k'] := '1'; d := 1.26; b := 1; i := '12'::text; v := 12; $1 := z + 1;
  IF n > 1 THEN m := 'glad'; END IF;
  RETURN concat_ws('|', p, a, ps, j, m, v, d, b, i, n, c || '.');
END $$;
SELECT parts(id) FROM t WHERE id < 3;
CREATE FUNCTION rows_of(k int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE r record; w t%ROWTYPE; p t.price%TYPE; s text; n bigint;
BEGIN
  SELECT * INTO w FROM t WHERE id = k;
  s := found || w::text;
  SELECT name, price / 7 INTO r FROM t WHERE id = k;
  SELECT price / 7, id FROM t WHERE id = k INTO p, n;
  s := concat(s, r.name, p, n, r IS NULL);
  SELECT 1.5 AS name INTO r;
  r.name := 4;
  FOR r IN SELECT id, name FROM t WHERE id <= 2 ORDER BY id LOOP s := s || r.id || row_to_json(r); END LOOP;
  FOR n, p IN EXECUTE 'SELECT id, price FROM t WHERE id > $1 ORDER BY 1' USING 10 LOOP s := s || n || '=' || p; END LOOP;
  n := count(*) FROM t;
  PERFORM 1 FROM t WHERE id > k;
  GET DIAGNOSTICS p = ROW_COUNT;
  RETURN concat(s, ' ', n, ' ', p, ' ', (SELECT max(id) FROM t WHERE id < k));
END $$;
SELECT rows_of(3), rows_of(99);
-- Each of these gives the SQLSTATE and message of its error.
CREATE FUNCTION try(code text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN EXECUTE 'DO ' || quote_literal(code); RETURN 'ok';
EXCEPTION WHEN assert_failure OR SQLSTATE 'P0001' OR SQLSTATE 'U0001' THEN RETURN sqlstate || ' ' || sqlerrm; WHEN OTHERS THEN RETURN sqlstate;
END $$;
SELECT code, try(code) FROM (VALUES
  ('BEGIN RAISE ''a % b %% %'', 1.50, NULL; END'), ('BEGIN RAISE division_by_zero; END'), ('BEGIN RAISE SQLSTATE ''U0001''; END'),
  ('BEGIN RAISE USING MESSAGE = true, ERRCODE = ''U0001''; END'), ('BEGIN RAISE ''%''; END'), ('BEGIN RAISE ''x'', 1; END'), ('BEGIN RAISE; END'),
  ('BEGIN RAISE ''x'' USING MESSAGE = ''y''; END'), ('BEGIN RAISE nonsense; END'), ('BEGIN RAISE ''x'' USING HINT = NULL; END'), ('BEGIN RAISE NOTICE ''x''; END'),
  ('BEGIN ASSERT 1 = 2, ''no''; END'), ('BEGIN ASSERT NULL; END'), ('BEGIN CASE 1 WHEN 2 THEN NULL; END CASE; END'), ('BEGIN x := 1; END'),
  ('DECLARE x CONSTANT int := 1; BEGIN x := 2; END'), ('DECLARE x int NOT NULL := 1; BEGIN x := NULL; END'), ('DECLARE x int; x int; BEGIN END'),
  ('DECLARE x varchar(2); BEGIN x := ''abc''; END'), ('DECLARE x positive := 1; BEGIN x := x - 1; END'), ('DECLARE x nothing; BEGIN END'),
  ('DECLARE x int; BEGIN x := true; END'), ('DECLARE r record; BEGIN PERFORM r.a; END'), ('DECLARE r record; BEGIN SELECT 1 a INTO r; PERFORM r.b; END'),
  ('DECLARE r record; BEGIN r := 1; END'), ('DECLARE id int; BEGIN PERFORM id FROM t; END'), ('#variable_conflict use_column DECLARE id int; BEGIN ASSERT (SELECT max(id) FROM t) = 12; END'),
  ('#variable_conflict use_variable DECLARE id int := 1; BEGIN ASSERT (SELECT max(id) FROM t) = 1; END'), ('BEGIN SELECT 1; END'),
  ('DECLARE x int; BEGIN SELECT id INTO STRICT x FROM t; END'), ('DECLARE x int; BEGIN SELECT id INTO STRICT x FROM t WHERE false; END'),
  ('DECLARE x int; BEGIN UPDATE t SET name = name RETURNING id INTO x; END'), ('DECLARE x int; BEGIN x := id FROM t; END'), ('DECLARE x int; BEGIN x := 1, 2; END'),
  ('BEGIN EXIT; END'), ('<<a>> BEGIN LOOP CONTINUE a; END LOOP; END'), ('<<a>> BEGIN END b'), ('BEGIN FOR i IN 1..NULL LOOP END LOOP; END'), ('BEGIN FOR i IN 1..2 BY 0 LOOP END LOOP; END'),
  ('DECLARE x int; BEGIN FOREACH x IN ARRAY NULL::int[] LOOP END LOOP; END'), ('BEGIN EXECUTE NULL; END'), ('BEGIN EXECUTE ''COMMIT''; END'), ('BEGIN COMMIT; END'), ('BEGIN RETURN 1; END'),
  ('BEGIN IF true THEN END; END'), ('BEGIN'), (''), ('BEGIN PERFORM (1; END'), ('DECLARE c refcursor; BEGIN CLOSE c; END'), ('BEGIN COPY t TO STDOUT; END'), ('BEGIN EXECUTE ''''; END'),
  ('BEGIN BEGIN PERFORM 1 / 0; EXCEPTION WHEN data_exception THEN RAISE; END; END')) v (code);
-- A handler undoes its block's writes, and keeps its variables.
CREATE FUNCTION guarded() RETURNS text LANGUAGE plpgsql AS $$
DECLARE x int := 1; d text; h text; c text;
BEGIN
  INSERT INTO t VALUES (100, 'kept', 0);
  BEGIN
    x := 2; DELETE FROM t WHERE id < 50; CREATE TABLE gone (a int); SET LOCAL TIME ZONE 'Asia/Tokyo';
    BEGIN INSERT INTO t VALUES (100, 'twice', 0); EXCEPTION WHEN unique_violation THEN RAISE 'inner' USING DETAIL = 'd', HINT = 'h'; END;
  EXCEPTION WHEN raise_exception THEN
    GET STACKED DIAGNOSTICS d = PG_EXCEPTION_DETAIL, h = PG_EXCEPTION_HINT, c = PG_EXCEPTION_CONTEXT;
  END;
  RETURN concat_ws(' ', x, d, h, c, (SELECT count(*) FROM t), to_regclass('gone') IS NULL, current_setting('timezone') = 'Asia/Tokyo');
END $$;
SELECT guarded();
CREATE FUNCTION to_int(s text) RETURNS int LANGUAGE plpgsql IMMUTABLE STRICT AS $$
BEGIN RETURN s::int; EXCEPTION WHEN invalid_text_representation THEN RETURN -1;
END $$;
SELECT sum(to_int(CASE WHEN id % 2 = 0 THEN name WHEN id > 1 THEN id::text END)) FROM t;
-- Results.
CREATE FUNCTION squares(n int) RETURNS TABLE (i int, sq bigint) LANGUAGE plpgsql AS $$
BEGIN FOR k IN 1..n LOOP i := k; sq := k * k; RETURN NEXT; END LOOP;
END $$;
SELECT t.id, s.* FROM t, squares(t.id) WITH ORDINALITY s WHERE t.id < 4;
SELECT squares(2);
SELECT count(*), sum(sq) FROM squares(5000);
CREATE FUNCTION cheap(p numeric) RETURNS SETOF t LANGUAGE plpgsql STABLE AS $$
DECLARE w t;
BEGIN
  RETURN QUERY SELECT * FROM t WHERE price < p;
  IF NOT FOUND THEN w.id := -1; RETURN NEXT w; RETURN; END IF;
  RETURN QUERY EXECUTE 'SELECT * FROM t WHERE id = $1' USING 12;
END $$;
SELECT * FROM cheap(4) UNION ALL SELECT * FROM cheap(0);
CREATE FUNCTION wrong() RETURNS SETOF bigint LANGUAGE plpgsql AS 'BEGIN RETURN QUERY SELECT id FROM t; END';
SELECT * FROM wrong();
CREATE FUNCTION silent() RETURNS int LANGUAGE plpgsql AS 'BEGIN END';
SELECT silent();
CREATE FUNCTION nothing() RETURNS void LANGUAGE plpgsql AS 'BEGIN END';
SELECT nothing(), nothing() IS NULL;
CREATE FUNCTION anonymous() RETURNS record LANGUAGE plpgsql AS 'BEGIN RETURN (1, ''x''::text); END';
SELECT * FROM anonymous() AS (a int, b text);
SELECT * FROM anonymous() AS (a bigint, b text);
CREATE FUNCTION split(x int, OUT hi int, INOUT base int DEFAULT 10, OUT lo int) LANGUAGE plpgsql AS 'BEGIN hi := x / base; lo := x % base; END';
SELECT split(57), (split(base => 8, x => 57)).lo, s.* FROM split(9, 2) s;
CREATE FUNCTION twice(x anyelement) RETURNS anyarray LANGUAGE plpgsql AS 'DECLARE y x%TYPE := x; r ALIAS FOR $0; BEGIN r := ARRAY[x, y]; RETURN r; END';
SELECT twice(id), twice(name), twice('sad'::mood) FROM t WHERE id = 1;
-- Cursors.
CREATE FUNCTION walk() RETURNS text LANGUAGE plpgsql AS $$
DECLARE c SCROLL CURSOR (lo int, hi int) FOR SELECT id FROM t WHERE id BETWEEN lo AND hi ORDER BY id; d refcursor; x int; r record; s text := '';
BEGIN
  OPEN c(hi := 6, lo := 2);
  FETCH c INTO x; s := s || x; FETCH LAST FROM c INTO x; s := s || x; FETCH PRIOR FROM c INTO x; s := s || x;
  MOVE BACKWARD 2 IN c; FETCH RELATIVE 0 FROM c INTO x; s := s || x; FETCH ABSOLUTE 9 FROM c INTO x; s := concat(s, x, found);
  CLOSE c;
  FOR w IN c(1, 2) LOOP s := s || w.id; END LOOP;
  OPEN d FOR EXECUTE 'SELECT name FROM t WHERE id < $1 ORDER BY id' USING 3;
  LOOP FETCH d INTO r; EXIT WHEN NOT FOUND; s := s || r.name; END LOOP;
  RETURN s;
END $$;
SELECT walk();
CREATE FUNCTION opened(c refcursor) RETURNS refcursor LANGUAGE plpgsql AS 'BEGIN OPEN c FOR SELECT id FROM t WHERE id < 3 ORDER BY id; RETURN c; END';
BEGIN;
SELECT opened('mine');
FETCH ALL FROM mine;
COMMIT;
-- Runaway recursion, with and without a query at each level.
CREATE FUNCTION down(n int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN down(n + 1); END';
SELECT down(id) FROM t;
CREATE FUNCTION deeper(n int) RETURNS int LANGUAGE plpgsql STABLE AS 'BEGIN RETURN (SELECT deeper(n + 1)); END';
SELECT deeper(1);
-- No handler keeps a loop from being cancelled.
CREATE FUNCTION spin() RETURNS int LANGUAGE plpgsql IMMUTABLE AS 'BEGIN LOOP BEGIN LOOP END LOOP; EXCEPTION WHEN OTHERS THEN NULL; END; END LOOP; END';
SET statement_timeout = 30;
SELECT spin() FROM t;
DO 'BEGIN LOOP BEGIN PERFORM pg_sleep(5); EXCEPTION WHEN OTHERS THEN NULL; END; END LOOP; END';
RESET statement_timeout;
