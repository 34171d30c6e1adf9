-- Records answers as builtin.sql does, for regular expressions, most of them random:
--   psql -XAtq -v sample=10 -f builtin_pattern.sql > builtin_pattern.jsonl
\ir record.sql
CALL pg_temp.pool('text', NULL, ';abc;ABC abc;foo.bar_1 baz;añb ñ;a]b-c\d;aa bb;foobar');
CALL pg_temp.pool('regexp', NULL, ';b*;(a)(x)?;\m\w;\w\M;\y;\Y.;[[:<:]]b;(.)\1;(?<=a).;(?<!a)b;.(?=b);(?!a).;(?x) a b # c;(?i)(A)BC \1;[[.hyphen.][=a=]];[\d\W];\141;\x61;\ca;\1;(a\1);
	(?=(a))\1;[a-\d];[a-c-e];[[.x y.]];(?z)a;(?e)a\w|b);(?b)\(a\)\1\{1,2\}+;(?q)o.b;***:a;a(?#x)*;a{1;a{1,x};^*;[--a];[]-b];\B;[^\s];(?<a);a{0}b;[[:upper:]]+');
CALL pg_temp.pool('flags', NULL, ';i;g;x;q;b;e;n;qx;z');
CALL pg_temp.pool('similar', NULL, 'abc;a;%(b|d)%;_b_;%[b-c]+;a.c;foo._ar%;%#"o_b#"%;#"%#"c;%#"b*;#"#"#";[^]a]%;a[%_]%;[[:alpha:]]{3};%\d;%#];(;^%;a|abc');
CALL pg_temp.pool('n', 'int4', '-1;0;1;2;3;4;8;9');
SELECT pg_temp.cases($$$1 ~ $2;$1 !~* $2;substring($1 FROM $2);regexp_count($1, $2);regexp_replace($1, $2, '<\&|\1>', 'g')$$, 'text', 'regexp');
SELECT pg_temp.cases($$regexp_replace($1, $2, '<\&>', $3);regexp_count($1, $2, 2, $3);regexp_like($1, $2, $3)$$, 'text', 'regexp', 'flags');
SELECT pg_temp.cases($$$1 SIMILAR TO $2;$1 NOT SIMILAR TO $2 ESCAPE '#';substring($1 SIMILAR $2 ESCAPE '#');similar_to_escape($2, '')$$, 'text', 'similar');
SELECT pg_temp.cases($$regexp_count($1, '\w?', $2);regexp_instr($1, '\w', $2, $3);regexp_instr($1, '(.)(x)?(.)', 1, 1, $2, '', $3);regexp_substr($1, '^.|b', $2, $3);
	regexp_substr($1, '(.)(.)', 1, $2, 'i', $3);regexp_substr($1, '.', 1, 1, '', $2);regexp_replace($1, '[a-c]|$', 'X', $2, $3);regexp_replace($1, 'b', 'X', $2);regexp_replace($1, 'B', 'X', $2, $3, 'gi')$$, 'text', 'n', 'n');
SELECT pg_temp.cases($$regexp_match($1, $2);regexp_split_to_array($1, $2)$$, 'text', 'regexp');
SELECT pg_temp.cases($$regexp_match($1, '(b)|(A)', $2);regexp_split_to_array($1, 'B*', $2)$$, 'text', 'flags');

CREATE FUNCTION pg_temp.one_of(list text[]) RETURNS text LANGUAGE sql AS $$ SELECT list[1 + floor(random() * cardinality(list))] $$;
CREATE FUNCTION pg_temp.pattern(depth int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE pattern text := '';
BEGIN
	FOR i IN 0..floor(random() * 3) LOOP
		IF random() < 0.12 THEN
			pattern := pattern || pg_temp.one_of(ARRAY['^', '$', '\y', '\m', '\M', '(?=a)', '(?!b)', '(?<=a)', '(?<!ab)', '|', '|', '|']);
		END IF;
		pattern := pattern || CASE
			WHEN depth > 0 AND random() < 0.5 THEN pg_temp.one_of('{(,(,(,(?:}') || pg_temp.pattern(depth - 1) || ')'
			WHEN pattern ~ '\)' AND random() < 0.25 THEN '\1'
			ELSE pg_temp.one_of('{a,a,b,é,.,[ab],[^a]}') END
			|| pg_temp.one_of(ARRAY['', '', '', '', '*', '*', '+', '?', '*?', '+?', '??', '{2}', '{0,2}', '{1,2}?', '{2,}']);
	END LOOP;
	RETURN pattern;
END $$;
DO $$ BEGIN PERFORM setseed(0.5); END $$;
SELECT pg_temp.answer(format($$regexp_replace(%L, %L, '<\&|\1|\2|\3>', 'g')$$,
	(SELECT string_agg(pg_temp.one_of('{a,a,a,b,b,é," "}'), '') FROM generate_series(0, i % 9)), pg_temp.pattern(2))) FROM generate_series(1, 40 * :sample) i;
