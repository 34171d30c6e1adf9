-- Records PostgreSQL 16's answers for builtin_test.go, in a C.UTF-8 database:
--   psql -XAtq -v sample=20 -f builtin.sql > builtin.jsonl
-- Each template is tried on a sample of the combinations of its arguments. For all of them, record
-- with a large sample to another file, and give that to the test with -builtin-cases.
\ir record.sql
INSERT INTO pool SELECT 'any', pg_temp.items($$1::int2;2;3::int8;1.5::float4;2.5::float8;3.50;true;'4'::text;'5 '::varchar;'6'::char(3);
	date '2001-02-03';timestamp '2001-02-03 04:05:06';interval '1 day';NULL::int$$);
INSERT INTO pool SELECT 'plain', pg_temp.items($$1::int2;2;3::int8;1.5::float4;2.5::float8;3.50;true;'4'::text;'5 '::varchar;'6'::char(3);'7';NULL$$);
CALL pg_temp.pool('int', 'int2', '0;-1;181;32767;-32768');
CALL pg_temp.pool('int', 'int4', '1;-7;33;46341;2147483647;-2147483648');
CALL pg_temp.pool('int', 'int8', '0;-1;2;3037000500;-4611686018427387904;9223372036854775807;-9223372036854775808');
CALL pg_temp.pool('float', 'float4', '0;0.1;-2.5;3e38;1e-40;32767.5');
CALL pg_temp.pool('float', 'float8', '-0;1;-1;0.5;3.5;-3;1000;1.1;2147483647.5;9.223372036854775807e18;1e308;1e-300;inf;-inf;nan');
CALL pg_temp.pool('numeric', 'numeric', '0;0.00;1;-1;2;-3;10;0.5;-2.5;0.15;1.05;0.999999999999;1.000000000000000000001;17;100;-12345.6789;5999.25;
	0.00001;999.995;3037000500;9223372036854775807;-92233720368547758.08;4611686018427387904.5;1e40;1e-50;inf;-inf;nan');
CALL pg_temp.pool('n', 'int4', '-2147483647;-5;-2;-1;0;1;2;3;7;40;2147483647');
CALL pg_temp.pool('small', 'int4', '-2;-1;0;1;2;3;7;20');
CALL pg_temp.pool('text', 'text', ';a;ab;,;  a b  ;abcabcabcabc;a,b,,c;Ñandú éclair ßx;日本語;ú;aaa');
CALL pg_temp.pool('text', 'char(4)', 'ab');
CALL pg_temp.pool('like', NULL, ';%;_;a%;%c;%b%;a%c%c;%a_c%;_b%;%_ú%;___;%__;ab;ab  ;AB%;ñ%;%本_;a\,b%;a\;a%\;%%a%%a%%a;%a%ab;a#%;a##');
CALL pg_temp.pool('regexp', NULL, ';^a;c$;b*;a|ab|abc;(a)(b)?;(b+?)c;^(.*),;[^a-c]+;[[:alpha:]]+;\w+;\s;\W;[],];[a-];a{2};(abc){2,};A;(?i)B;^;$;x{;
	***=a,;\u00fa;(x)?a;(;[a;*a;a**;a{3,2};a{256};\q;[z-a];[[:foo:]]');
CALL pg_temp.pool('date', 'date', '2000-01-01;1996-02-29;2021-01-03;2024-12-31;1999-12-31;0001-12-31 BC;0101-06-15 BC;4714-11-24 BC;5874897-12-31;infinity;-infinity');
CALL pg_temp.pool('timestamp', 'timestamp', '2000-01-01;2001-02-16 20:38:40.123456;1996-01-31 23:59:59.5;1957-06-13 01:02:03;2005-01-01 12:00;
	0011-03-31 06:00 BC;4714-11-24 BC;294276-12-31 23:59:59;infinity;-infinity');
CALL pg_temp.pool('interval', 'interval', '0;1 mon;-1 year;90 days;-36 hours;1 mon -1 hour;-1 mon 35 days 50:00:00.5;1234 years 11 mons 3 days 04:05:06.789;
	-14 mons -3 days -04:05:06.789;178956970 years;2147483647 days 48:00');
CALL pg_temp.pool('factor', 'float8', '0;2;-0.5;0.3;7;1e20;nan');
CALL pg_temp.pool('unit', NULL, 'microseconds;ms;second;minute;HOUR;day;week;month;quarter;year;decade;century;millennium;epoch;dow;isodow;doy;isoyear;julian;
	timezone;fortnight');

-- Resolution and casts.
SELECT pg_temp.cases($$$1 + $2;$1 * $2;$1 / $2;$1 % $2;$1 ^ $2;$1 & $2;$1 = $2;$1 < $2;greatest($1, $2);least($1, $2, NULL);coalesce($1, $2)$$, 'any', 'any');
SELECT pg_temp.cases($$$1 + $2;$1 / $2;$1 >= $2;$1 <> $2;$1 || $2;power($1, $2);round($1, $2);mod($1, $2);greatest($1, $2)$$, 'plain', 'plain');
SELECT pg_temp.cases($$-$1;abs($1);round($1);sqrt($1);length($1);upper($1)$$, 'plain');
SELECT pg_temp.cases($$$1::int2;$1::int4;$1::int8;$1::float4;$1::float8;$1::numeric;$1::bool;$1::text;$1::varchar(3);$1::char(5);$1::date;
	$1::timestamp;$1::interval;$1 || '!';'!' || $1;concat($1, NULL, 'x', $1);concat_ws('-', $1, NULL, 1);pg_typeof($1)::text$$, 'any');
SELECT pg_temp.cases($$date '2001-02-03' + '1';date '2001-02-03' - '2001-01-01';timestamp '2001-02-03' + '1 day';date '2001-02-03' < '2001-02-04';
	interval '1 day' * '2';concat_ws(NULL, 1);concat();nonesuch(1, 'a');pg_typeof('a')::text;pi();'1 day 2:03:04.56'::interval::interval minute;
	'2001-01-01 00:00:00.5'::timestamp::timestamp(0);'ab '::char(5) = 'ab'::varchar;'ab '::char(5) = 'ab '::text;2::bool;'a
b' ~ 'a.b';regexp_like('a
b', '^b', 'n');regexp_like('a', 'a', 'g');regexp_like('a', 'A', 'i');regexp_like('a', 'a', 'z');'a' LIKE 'a' ESCAPE 'xy'$$);

-- Numbers.
SELECT pg_temp.cases($$$1 + $2;$1 - $2;$1 * $2;$1 / $2;$1 % $2;$1 & $2;$1 | $2;$1 # $2;$1 << $2;$1 >> $2;$1 <= $2$$, 'int', 'int');
SELECT pg_temp.cases($$-$1;+$1;~$1;@$1;$1::int2;$1::int4;$1::float4;$1::float8;$1::numeric(12,2);to_hex($1)$$, 'int');
SELECT pg_temp.cases($$$1 + $2;$1 - $2;$1 * $2;$1 / $2;$1 ^ $2;$1 > $2;atan2($1, $2)$$, 'float', 'float');
SELECT pg_temp.cases($$-$1;abs($1);round($1);trunc($1);floor($1);ceil($1);sign($1);sqrt($1);exp($1);ln($1);log($1);degrees($1);radians($1);
	sin($1);cos($1);tan($1);cot($1);asin($1);acos($1);atan($1);cbrt($1);$1::int2;$1::int4;$1::int8;$1::float4;$1::numeric$$, 'float');
SELECT pg_temp.cases($$$1 + $2;$1 - $2;$1 * $2;$1 / $2;$1 % $2;div($1, $2);log($1, $2);$1 < $2;left(($1 ^ $2)::text, 120);md5(($1 ^ $2)::text)$$, 'numeric', 'numeric');
SELECT pg_temp.cases($$-$1;abs($1);round($1);trunc($1);floor($1);ceil($1);sign($1);sqrt($1);exp($1);ln($1);log($1);scale($1);trim_scale($1);
	$1::int2;$1::int4;$1::int8;$1::float4;$1::float8;$1::numeric(5,2);$1::numeric(20,1);$1::numeric(3,-1);$1::numeric(18,16)$$, 'numeric');
SELECT pg_temp.cases($$round($1, $2);trunc($1, $2)$$, 'numeric', 'small');

-- Strings.
SELECT pg_temp.cases($$length($1);octet_length($1);upper($1);lower($1);initcap($1);reverse($1);md5($1);ascii($1);btrim($1);ltrim($1);rtrim($1);
	$1::char(2);$1::varchar(2)$$, 'text');
SELECT pg_temp.cases($$position($1 in $2);starts_with($1, $2);trim(both $1 from $2);ltrim($1, $2);rtrim($1, $2);$1 || $2;$1 < $2$$, 'text', 'text');
SELECT pg_temp.cases($$replace($1, $2, $3);translate($1, $2, $3)$$, 'text', 'text', 'text');
SELECT pg_temp.cases($$left($1, $2);right($1, $2);substr($1, $2)$$, 'text', 'n');
SELECT pg_temp.cases($$substring($1 from $2 for $3);overlay($1 placing 'é' from $2 for $3)$$, 'text', 'n', 'n');
SELECT pg_temp.cases($$repeat($1, $2);lpad($1, $2);rpad($1, $2);overlay($1 placing 'xy' from $2)$$, 'text', 'small');
SELECT pg_temp.cases($$lpad($1, $2, $3);rpad($1, $2, $3);split_part($1, $3, $2)$$, 'text', 'small', 'text');
SELECT pg_temp.cases($$chr(0);chr(-1);chr(233);chr(55296);chr(1114112);repeat('ab', 1000000000);lpad('a', 2000000000)$$);
SELECT pg_temp.cases($$$1 LIKE $2;$1 NOT LIKE $2;$1 ILIKE $2;$1 NOT ILIKE $2;$1 LIKE $2 ESCAPE '#';$1 LIKE $2 ESCAPE ''$$, 'text', 'like');
SELECT pg_temp.cases($$$1 ~ $2;$1 !~ $2;$1 ~* $2;$1 !~* $2;substring($1 from $2);regexp_replace($1, $2, '<\1\&\\\x>');
	regexp_replace($1, $2, '[\&]', 'g')$$, 'text', 'regexp');

-- Dates and times.
SELECT pg_temp.cases($$$1 + $2;$2 + $1;$1 - $2$$, 'date', 'n');
SELECT pg_temp.cases($$$1 - $2;$1 <= $2$$, 'date', 'date');
SELECT pg_temp.cases($$$1 + $2;$2 + $1;$1 - $2$$, kind, 'interval') FROM unnest('{date,timestamp,interval}'::text[]) kind;
SELECT pg_temp.cases($$$1 - $2$$, 'timestamp', 'timestamp');
-- PostgreSQL 16 takes an infinity for the year 294277 here. Troupe refuses it.
INSERT INTO pool SELECT 'finite', value FROM pool WHERE kind = 'timestamp' AND value !~ 'infinity';
SELECT pg_temp.cases($$age($1, $2)$$, 'finite', 'finite');
SELECT pg_temp.cases($$$1::date;$1::timestamp;isfinite($1)$$, kind) FROM unnest('{date,timestamp}'::text[]) kind;
SELECT pg_temp.cases($$$1 * $2;$1 / $2$$, 'interval', 'factor');
SELECT pg_temp.cases($$-$1;justify_hours($1);justify_days($1);justify_interval($1);$1 > interval '30 days'$$, 'interval');
SELECT pg_temp.cases($$extract($1 from $2);date_part($1, $2)$$, 'unit', kind) FROM unnest('{date,timestamp,interval}'::text[]) kind;
SELECT pg_temp.cases($$date_trunc($1, $2)$$, 'unit', kind) FROM unnest('{timestamp,interval}'::text[]) kind;
SELECT pg_temp.cases($$make_date($1, $2, $3);make_timestamp(2001, 2, 3, $1, $2, $3 * 3.5)$$, 'small', 'small', 'small');

-- Time zones. The session's is tried in testcluster/sqltest.
CALL pg_temp.pool('instant', 'timestamptz', $$2024-03-10 06:59:59.5Z;2024-03-10 07:00+00;2024-11-03 05:30Z;2024-11-03 01:30 EST;2024-01-31 23:30-08;
	1850-06-01 12:00 America/New_York;2005-07-01 12:00 MSK;2150-07-01T12:00:00+05:30;0044-03-15 12:00 BC;2018-11-04 03:30Z;epoch;
	294276-12-31 23:59:59Z;4714-11-24 00:00Z BC$$);
CALL pg_temp.pool('local', 'timestamp', $$2024-03-10 02:30;2024-03-10 03:00;2024-11-03 01:00;2024-11-03 01:59:59;2024-11-03 02:00;2024-03-31 02:30;
	2024-10-27 02:30;2011-12-30 12:00;2024-10-06 02:15;1800-01-01;2005-07-01$$);
CALL pg_temp.pool('zone', NULL, $$America/New_York;europe/paris;ASIA/KATHMANDU;Australia/Lord_Howe;Pacific/Apia;America/Sao_Paulo;us/pacific;Etc/GMT+5;
	UTC;pst;CEST;MSK;UTC+3;+05:30;-8;<-03>3;AAA5BBB;CET-1CEST,M3.5.0,M10.5.0/3;Mars/Base;Local;../UTC$$);
UPDATE setting SET sample = 5 * sample;
SELECT pg_temp.cases($$$1 AT TIME ZONE $2$$, kind, 'zone') FROM unnest('{instant,local}'::text[]) kind;
SELECT pg_temp.cases($$date_trunc($1, $2, $3)$$, 'unit', 'instant', 'zone');
SELECT pg_temp.cases($$date_add($1, $2, $3);date_subtract($1, $2, $3)$$, 'instant', 'interval', 'zone');
SELECT pg_temp.cases($$make_timestamptz(2024, 3, 10, 2, 30, 0.5, $1)$$, 'zone');
UPDATE setting SET sample = sample / 5;
SELECT pg_temp.cases($$$1::text;$1::date;$1::timestamp;$1::timestamptz(0);$1 AT TIME ZONE interval '-8:30';$1 AT TIME ZONE interval '1 day'$$, 'instant');
SELECT pg_temp.cases($$$1::timestamptz;date_trunc('month', $1)$$, kind) FROM unnest('{date,timestamp}'::text[]) kind;
SELECT pg_temp.cases($$age($1, $2);$1 < $2$$, 'instant', 'instant');
SELECT pg_temp.cases($$extract($1 from $2);date_part($1, $2)$$, 'unit', 'instant');
SELECT pg_temp.cases($$to_timestamp(0);to_timestamp(1284352323.5);to_timestamp(-1e12);to_timestamp('nan');to_timestamp('-inf');date_trunc('quarter', timestamptz '2005-07-01 12:00Z', 'MSK');
	timestamptz '1960-10-30 12:00Z' AT TIME ZONE 'CET-1CEST,M3.5.0,M10.5.0/3';timestamptz '1960-10-29 12:00Z' AT TIME ZONE 'CET-1CEST,M3.5.0,M10.5.0/3';timestamp 'infinity' AT TIME ZONE 'PST'$$);

-- Templates.
CALL pg_temp.pool('time template', NULL, $$YYYY-MM-DD HH24:MI:SS.US;FMDay, FMDDth FMMonth Y,YYY BC;DAY Dy dy MONTH mon RM rm b.c.;HH:MI:SS.MS am P.M. FF1 FF4 SSSS;
	IYYY-IW-ID IDDD IY I J;CC YYY YY Y Q W WW DDD D DDTH;TZ tz OF TZH:TZM;"Year \"Q\"" yyyy\"é TMMonth;FMHH12:FMMI FMMM/FMDD/FMYY;$$);
CALL pg_temp.pool('interval template', NULL, $$YYYY-MM-DD HH24:MI:SS.MS;HH12 AM FMHH24 SSSS YY Y CC Q RM;Mon$$);
CALL pg_temp.pool('number template', NULL, $$999;9999.99;FM9999.99;FM9990.00;0000;99099.90;FM999.909;9,999,999.99;FM9G999G990D00;S9999.9;9999.9S;FM9999S;
	FM9999.99S;9999MI;MI9999;FMMI9999.9;PL9999;SG9999;9999.99PR;FM9999PR;9999th;FM9999TH;RN;FMrn;999V99;L9999.9;$9990.00;"n=" 9999 %;.999;FM.99;9.9.9;S9MI;$$);
CALL pg_temp.pool('amount', 'numeric', $$0;1;-1;12;0.5;-0.05;-0.001;485;-485.8;1234.567;9999.995;1234567.891;100.10$$);
UPDATE setting SET sample = 10 * sample;
SELECT pg_temp.cases($$to_char($1, $2)$$, kind, 'time template') FROM unnest('{instant,timestamp}'::text[]) kind;
SELECT pg_temp.cases($$to_char($1, $2)$$, 'interval', 'interval template');
SELECT pg_temp.cases($$to_char($1, $2);to_char($1::int, $2);to_char($1::float8, $2)$$, 'amount', 'number template');
UPDATE setting SET sample = sample / 10;
SELECT pg_temp.cases(format('to_timestamp(%s);to_date(%1$s)', args)) FROM pg_temp.items($$'2024-03-10 14:05:06.78', 'YYYY-MM-DD HH24:MI:SS.MS';
	'20240310', 'YYYYMMDD';'2024031', 'YYYYMMDD';'24031', 'YYYYMMDDHH24';'05 Dec 2000', 'DD Mon YYYY';'  2000/JUNE', 'YYYY MONTH';'2000    JUN', 'FXYYYY MON';
	'2024-02-30', 'YYYY-MM-DD';'2024-13-01', 'YYYY-MM-DD';'3/4/69 12:30 am', 'MM/DD/YY HH:MI AM';'3/4/70 1:30 P.M.', 'MM/DD/YY HH12:MI A.M.';'13', 'HH';
	'2006-42-4', 'IYYY-IW-ID';'2006-291', 'IYYY-IDDD';'2024 060', 'YYYY DDD';'2024 10', 'YYYY WW';'2024 10', 'YYYY IW';'60', 'DDD';'2460000', 'J';
	'44 BC', 'YYYY BC';'21 05', 'CC YY';'1,999 VIII 3rd', 'Y,YYY RM DDth';'2024-01-01T10:00 -05:30', 'YYYY-MM-DD"T"HH24:MI TZH:TZM';'2024 +03', 'YYYY TZH';
	'2024 EST', 'YYYY TZ';'Monday 2024 Foo', 'Day YYYY Mon';'x', 'YYYY';'2024 2025', 'YYYY YYYY';'99999999999', 'YYYY';'9999999', 'YYYY';'', 'YYYY';
	'2024 45296.123456', 'YYYY SSSS.FF3';'2024-1', 'YYYY-MM-DD';'2024 24', 'YYYY HH24';'2024 3 2', 'YYYY MM W';'995', 'YYY'$$) args;
SELECT pg_temp.cases($$to_char(date '2024-03-10', 'Dy DD');to_char(interval '1 year 2 days', 'DDD');to_char(1.0/3::float8, '0.99999999999999999999');to_char(12345.678::real, '99999.999');to_char('nan'::numeric, '999');
	make_interval();make_interval(1, 2, 3, 4, 5, 6, 7.5);make_interval(days => -3, secs => 0.25);make_interval(1, mins => 90);make_interval(secs => 'inf')$$);
SELECT pg_temp.cases($$quote_ident($1);quote_literal($1);quote_nullable($1);format('%s|%5s|%-5s|', $1, $1, $1);format('%I = %L', $1, $1)$$, 'text');
SELECT pg_temp.cases($$quote_ident('select');quote_ident('name');quote_ident('int');quote_literal(true);quote_literal('a\b''c');quote_nullable(null);quote_nullable(1.50);
	format(null);format(null, 1);format('100%%');format('%s %L', null, null);format('%I', null);format('%s %s', 1);format('%d', 1);format('%');
	format('%3$s %s', 1, 2, true, 4);format('%0$s', 1);format('%*s|%-*s|', -3, 'a', 3, 'é');format('%3$*4$s|', 1, 2, 'x', '4')$$);
