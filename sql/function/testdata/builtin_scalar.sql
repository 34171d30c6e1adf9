-- Records answers as builtin.sql does, for times of day, binary strings, addresses and the rarer functions:
--   psql -XAtq -v sample=8 -f builtin_scalar.sql > builtin_scalar.jsonl
\ir record.sql
CALL pg_temp.pool('time', 'time', '00:00;04:05:06.789;12:00;23:59:59.999999;24:00');
CALL pg_temp.pool('time', 'timetz', '00:00+15:59;04:05:06.789-08;12:00Z;13:00+01;24:00-03:30:15');
CALL pg_temp.pool('moment', 'timestamp', '2001-02-16 20:38:40.123456;1957-06-13 01:02:03;4714-11-24 BC;294276-12-31 23:59:59;infinity');
CALL pg_temp.pool('moment', 'timestamptz', '2001-02-16 20:38:40+05;-infinity');
CALL pg_temp.pool('moment', 'date', '2001-02-16;294276-12-31;5874897-12-31;infinity');
CALL pg_temp.pool('interval', 'interval', '0;1 mon;15 min;-36 hours;2 days 00:00:00.5;100000000 days;2000000000 days');
CALL pg_temp.pool('unit', NULL, 'us;ms;second;minute;hour;day;year;epoch;dow;julian;timezone;timezone_hour;timezone_minute;fortnight');
CALL pg_temp.pool('end', 'date', '2001-01-01;2001-01-05;2001-01-09');
INSERT INTO pool VALUES ('end', 'NULL::date');
CALL pg_temp.pool('bytes', 'bytea', ';a;abc;\x00ff5c00;\xc3a9;a%;_b_;\x00255c;\x81');
CALL pg_temp.pool('n', 'int4', '-2147483648;-1;0;1;2;3;9;300;2147483647');
CALL pg_temp.pool('inet', 'inet', '0.0.0.0/0;10.1.2.3;10.1.2.3/8;10.0.0.0/9;255.255.255.255;::;::1;::ffff:1.2.3.4/120;2001:db8::1/33;ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff');
CALL pg_temp.pool('inet', 'cidr', '10/8;10.1.128/17;::/0;2001:db8::/32;2001::/16;2001:0:0:1::/64;::1.2.3.0/120;8000::/1');
CALL pg_temp.pool('float', 'float8', '0;-0;0.5;-0.5;1;-1;0.7;30;45;60;90;100;180;-270;360;1e10;710;1e308;-1e308;inf;nan');
CALL pg_temp.pool('numeric', 'numeric', '0;0.00;1;-6;4.50;9.999;0.00012345;12345678901234567890123;inf;-inf;nan');
CALL pg_temp.pool('int', 'int4', '0;1;-6;15;125;2147483647;-2147483648');
CALL pg_temp.pool('int', 'int8', '125;9223372036854775807;-9223372036854775808');
CALL pg_temp.pool('written', NULL, '12,454.8-;-34,338,492.654;<564646.65>;0.00001-;5.01-;.01;-.0;+5;42nd;$1,234.56;1 2 3;34,50;123456;;x; 12;12-');
CALL pg_temp.pool('picture', NULL, '99G999D9S;99G999G999D999;999999.99PR;9.999999S;FM9.999999MI;S99.99;99th;L9,999.99;9 9 9;999G99;99V99;;SG99;99PL;FM99,999;RN;9EEEE;"x"99;999');
CALL pg_temp.pool('scientific', NULL, '9.99EEEE;9EEEE;99.9999eeee x;FM9EEEE;9EEEE9;EEEE');

SELECT pg_temp.cases($$$1 + $2;$1 - $2;$1 < $2;$1 = $2;greatest($1, $2);($1, $2) OVERLAPS (time '11:00', time '13:00')$$, 'time', 'time');
SELECT pg_temp.cases($$$1 + $2;$2 + $1;$1 - $2;($1::time, $2) OVERLAPS (time '12:10', $2);$1 AT TIME ZONE $2$$, 'time', 'interval');
SELECT pg_temp.cases($$$1 + $2;$2 + $1$$, 'time', 'moment');
SELECT pg_temp.cases($$extract($2 FROM $1);date_part($2, $1)$$, 'time', 'unit');
SELECT pg_temp.cases($$$1::time(1);$1::timetz(0);$1::interval;$1::text;to_char($1, 'HH12:MI:SS.MS AM');$1 AT TIME ZONE 'UTC+3';date_trunc('hour', $1)$$, 'time');
SELECT pg_temp.cases($$$1::time;$1::timetz$$, 'moment');
SELECT pg_temp.cases($$$1::time$$, 'interval');
SELECT pg_temp.cases($$date_bin($1, $2, $3)$$, 'interval', 'moment', 'moment');
SELECT pg_temp.cases($$($1, $2) OVERLAPS ($3, date '2001-01-05');($1, $2) OVERLAPS (NULL, $3);($1, interval '4 days') OVERLAPS ($2, $3)$$, 'end', 'end', 'end');
SELECT pg_temp.cases($$make_time(8, 15, 23.5);make_time(24, 0, 0);make_time(24, 0, 1);make_time(1, 60, 0);time '1:00' + '1:00';time '1:00' - '0:10';date '2001-01-01' + '1:00'::time$$);

SELECT pg_temp.cases($$$1 || $2;$1 < $2;position($2 IN $1);btrim($1, $2);ltrim($1, $2);trim(TRAILING $2 FROM $1);$1 LIKE $2;$1 NOT LIKE $2 ESCAPE 'a'::bytea$$, 'bytes', 'bytes');
SELECT pg_temp.cases($$length($1);bit_length($1);bit_count($1);md5($1);sha224($1);sha256($1);sha384($1);sha512($1);encode($1, 'hex');encode($1, 'BASE64');encode($1, 'escape');
	convert_from($1, 'UTF8');convert_from($1, 'LATIN1');convert_from($1, 'WIN1252');convert($1, 'UTF8', 'LATIN1');length($1, 'UTF8');$1::text;$1 || 'x'::text$$, 'bytes');
SELECT pg_temp.cases($$substr($1, $2);substr($1, $2, $3);overlay($1 PLACING 'xy' FROM $2 FOR $3);overlay($1 PLACING 'xy' FROM $2);
	get_byte($1, $2);get_bit($1, $2);set_byte($1, $2, $3);set_bit($1, $2, $3)$$, 'bytes', 'n', 'n');
SELECT pg_temp.cases($$encode(repeat('a', 57)::bytea, 'base64');encode(repeat('a', 113)::bytea, 'base64');encode('a', 'x');decode('YQ==', 'base64');decode('Y W I=', 'base64');decode('YQ==YWJj', 'base64');
	decode('YQ', 'base64');decode('=', 'base64');decode('é', 'base64');decode('61 6A', 'hex');decode('6', 'hex');decode('a\\\001', 'escape');decode('\9', 'escape');
	convert_to('é', 'LATIN1');convert_to('日', 'LATIN1');convert_to('é', 'x');convert_from('a', 'x');to_ascii('a');bit_length('é');
	normalize(U&'a\0308');normalize('ä', NFD);normalize('ﬁ', NFKC);'ä' IS NORMALIZED;'ä' IS NOT NFD NORMALIZED;"normalize"('a', 'x');
	unistr('d\0061t\+000061\u0061\U00000061\\');unistr('\d83d\de00');unistr('\d83dx');unistr('\de00');unistr('\0000');unistr('\+110000');unistr('\x');unistr('\');
	repeat('é', 40)::name;'a'::name = 'a'::text;'a'::name < 'b';'a '::char(3)::name;'a'::name || 'b';12::name;'12'::name::int;'a'::name = 'a'::varchar;'a'::name LIKE 'a';
	coalesce('a'::name, 'b'::text);greatest('a'::name, 'b');length('ab'::name);true::name;num_nulls(1, NULL, 'a');num_nonnulls(1, NULL, 'a');
	substr(gen_random_uuid()::text, 15, 1);'00000000-0000-0000-0000-000000000001'::uuid < 'a0eebc999c0b4ef8bb6d6bb9bd380a11';setseed(2)$$);

SELECT pg_temp.cases($$$1 < $2;$1 = $2;$1 << $2;$1 <<= $2;$1 >> $2;$1 >>= $2;$1 && $2;$1 & $2;$1 | $2;$1 - $2;inet_merge($1, $2);inet_same_family($1, $2)$$, 'inet', 'inet');
SELECT pg_temp.cases($$~$1;abbrev($1);broadcast($1);family($1);host($1);hostmask($1);masklen($1);netmask($1);network($1);text($1);$1::cidr;$1::inet;$1::varchar;$1 || '';concat($1)$$, 'inet');
SELECT pg_temp.cases($$$1 + $2;$2 + $1;$1 - $2;set_masklen($1, $2)$$, 'inet', 'n');

SELECT pg_temp.cases($$sind($1);cosd($1);tand($1);cotd($1);asind($1);acosd($1);atand($1);sinh($1);cosh($1);tanh($1);asinh($1);acosh($1);atanh($1);erf($1);erfc($1)$$, 'float');
SELECT pg_temp.cases($$atan2d($1, $2)$$, 'float', 'float');
SELECT pg_temp.cases($$width_bucket($1, $2, $3, 7)$$, kind, kind, kind) FROM unnest('{float,numeric}'::text[]) kind;
SELECT pg_temp.cases($$gcd($1, $2);lcm($1, $2)$$, kind, kind) FROM unnest('{int,numeric}'::text[]) kind;
SELECT pg_temp.cases($$factorial($1);width_bucket(5, 1, 2, $1);width_bucket(1.5::float8, 2, 1, $1)$$, 'n');
SELECT pg_temp.cases($$min_scale($1)$$, 'numeric');
SELECT pg_temp.cases($$to_char($1, $2)$$, kind, 'scientific') FROM unnest('{int,float,numeric}'::text[]) kind;
SELECT pg_temp.cases($$to_number($1, $2);to_number($1::text, $2)$$, 'written', 'picture');
SELECT pg_temp.cases($$parse_ident('"Some""Schema" . someTÉble$1 ');parse_ident('a.b()', false);parse_ident('a.b()');parse_ident('a.');parse_ident('""');parse_ident('"a""', false);parse_ident('1');
	width_bucket(5, '{1,5,9}');width_bucket(0.5, ARRAY[1, 2]);width_bucket('b'::text, '{a,c}');width_bucket(1, '{}');width_bucket(1, '{1,NULL}');width_bucket(1, '{{1}}');
	random_normal(stddev => 0);random_normal(2, 0);make_time(sec => 1, min => 2, hour => 3);make_date(2001, day => 3, month => 2);'{1.2.3.4,::1}'::inet[]::text[];ARRAY['\x00'::bytea]$$);
