-- What the scripts that record expressions share: pools of values, and templates that are tried on them.
SET timezone = 'UTC';
CREATE TEMP TABLE pool (kind text, value text);
CREATE TEMP TABLE setting AS SELECT :sample AS sample;

CREATE FUNCTION pg_temp.items(list text) RETURNS SETOF text LANGUAGE sql AS $$ SELECT regexp_split_to_table(list, ';(\n\t)?') $$;

CREATE PROCEDURE pg_temp.pool(kind text, type text, list text) LANGUAGE sql AS $$
	INSERT INTO pool SELECT kind, quote_literal(item) || coalesce('::' || type, '') FROM pg_temp.items(list) item
$$;

CREATE FUNCTION pg_temp.answer(expr text) RETURNS json LANGUAGE plpgsql AS $$
DECLARE answer text;
BEGIN
	EXECUTE format('SELECT pg_typeof(x) || CASE WHEN x IS NULL THEN '' NULL'' ELSE format('': %%s'', x) END FROM (SELECT %s) s(x)', expr) INTO answer;
	RETURN json_build_array(expr, answer);
EXCEPTION WHEN OTHERS THEN
	RETURN json_build_array(expr, SQLSTATE || ' ' || SQLERRM);
END $$;

CREATE FUNCTION pg_temp.cases(templates text, a text DEFAULT '-', b text DEFAULT '-', c text DEFAULT '-') RETURNS SETOF json LANGUAGE sql AS $$
	SELECT pg_temp.answer(expr) FROM pg_temp.items(templates) template, LATERAL (
		SELECT expr FROM pool x, pool y, pool z,
			replace(replace(replace(template, '$1', x.value), '$2', y.value), '$3', z.value) expr
		WHERE x.kind = a AND y.kind = b AND z.kind = c ORDER BY md5(expr) LIMIT (SELECT sample FROM setting)) chosen
$$;

INSERT INTO pool VALUES ('-', '');
