-- Records what PostgreSQL 16 makes of each input, for forms_test.go:
--   psql -XAtq -f forms.sql > forms.jsonl
CREATE FUNCTION pg_temp.forms(name text, mods int[], inputs text) RETURNS SETOF jsonb LANGUAGE plpgsql AS $$
DECLARE
	t pg_type := (SELECT p FROM pg_type p WHERE typname = name);
	mod int := -1;
	input text; call text; output text; wire text; result jsonb;
BEGIN
	FOREACH input IN ARRAY regexp_split_to_array(inputs, '\|(\n\t)?') LOOP
		result := jsonb_build_object('name', name, 'mods', mods, 'input', input);
		BEGIN
			IF mods IS NOT NULL THEN
				EXECUTE format('SELECT %s(%L)', t.typmodin, mods) INTO mod;
			END IF;
			call := format(CASE WHEN t.typmodin = 0 THEN '%s(%L)' ELSE '%s(%L, 0, %s)' END, t.typinput, input, mod);
			EXECUTE format('SELECT %s(%s)::text, encode(%s(%2$s), ''hex'')', t.typoutput, call, t.typsend) INTO output, wire;
			result := result || jsonb_build_object('text', output, 'binary', wire);
			IF mods IS NOT NULL THEN
				result := result || jsonb_build_object('type', format_type(t.oid, mod), 'mod', mod);
			END IF;
		EXCEPTION WHEN OTHERS THEN
			result := result || jsonb_build_object('error', SQLSTATE || ' ' || SQLERRM);
		END;
		RETURN NEXT jsonb_strip_nulls(result);
	END LOOP;
END $$;

SELECT pg_temp.forms('bool', NULL, 't|TRUE| yes |tr|on|of|o|1|0|10|n|falsey|');
SELECT pg_temp.forms(name, NULL, '0|-0|+7| 12 |1 2||-|32767|32768|-32768|-32769|2147483647|2147483648|-2147483648|
	9223372036854775807|9223372036854775808|-9223372036854775808|-9223372036854775809|1_000|_1|1_|1__0|0x1F|-0x8000|0x_1|0x|0o17|0b101|0b2|
	1.0|1.|1e3|007|000000000000000000000001|é') FROM unnest('{int2,int4,int8}'::text[]) name;
SELECT pg_temp.forms(name, NULL, '0|-0|1.5| 2 |.5|5.|.||1e|1e5|123456|1234567|100000000000000|1e15|0.0001|0.00001|0.1|1e23|2e22|9.5e21|
	33554448|67108872|16777217|9007199254740993|18014398509481988|3.4028235e38|1e39|1e-45|1e-46|1.7976931348623157e308|1e309|5e-324|1e-400|0e-400|
	NaN|-nan|inf|-Infinity|+INF|infinit|0x10|0x1.8p1|1_0|1.2.3') FROM unnest('{float4,float8}'::text[]) name;
SELECT pg_temp.forms('numeric', NULL, '0|-0.00|1.50|.5|5.|.|| 1 |1e3|1.5e-3|1e|1e+|10000|0.0001|0.00001234|12345678.90123|-9999.9999|100000000.00000001|
	1_000.000_1|1_.5|0x1F|-0b11|0o7.1|9223372036854775808|-9223372036854775808|340282366920938463463374607431768211456.5|1e40|1e131072|1e-16384|
	NaN|-NaN|inf|-Infinity|1 1');
SELECT pg_temp.forms('numeric', mods::int[], '0|1|-12.345|0.005|0.994|0.995|999.994|999.995|1234|1250|0.00012|999999999999999999|NaN|inf')
	FROM unnest('{"{5,2}","{3}","{2,2}","{2,-2}","{2,5}","{18}","{30,10}"}'::text[]) mods;
SELECT pg_temp.forms(name, mods::int[], '|ab|abc|abcd|abc  |abc d|ñañ|ñaña|ñ ')
	FROM unnest('{varchar,bpchar}'::text[]) name, unnest('{NULL,"{3}"}'::text[]) mods;
SELECT pg_temp.forms('bpchar', '{70}', 'a');
SELECT pg_temp.forms(name, mods::int[], '1') FROM (VALUES ('numeric', '{0}'), ('numeric', '{1001}'), ('numeric', '{5,1001}'), ('numeric', '{1,1,1}'),
	('varchar', '{0}'), ('bpchar', '{10485761}'), ('varchar', '{1,2}'), ('timestamp', '{-1}'), ('interval', '{1}'), ('interval', '{32767,-1}')) v(name, mods);
SELECT pg_temp.forms(name, NULL, '1999-01-08|2000-02-29|1900-02-29|2001-13-01|2001-01-32|2001-04-31|0000-01-01|0001-01-01|0001-12-31 BC|1999-1-8|
	 1999-01-08 |January 8, 1999|1/8/1999|1/18/1999|18/1/1999|01/02/03|1/2/69|1/2/70|1999-Jan-08|Jan-08-1999|08-Jan-1999|99-Jan-08|08-Jan-99|Jan-08-99|
	8 January 1999|1999 January 8|1999 8 Jan|Jan 1999 8|99 Jan 8|1999 01 08|19990108|990108|1999.008|1999-366|1999.01.08|1999/01/08|J2451187|J2451187.5|
	January 8, 99 BC|4714-11-24 BC|4714-11-23 BC|294276-12-31|294277-01-01|5874897-12-31|5874898-01-01|99999999999-01-01|epoch|infinity|-infinity|
	+infinity|Infinity||garbage|1999|1999-01|1999-01-08-01|1999-01-08x|04:05:06|é|Fri Jan 8 04:05:06 1999 PST|Friday, 8 Jan 1999|
	1999-01-08 04:05|1999-01-08 04:05:06|1999-01-08T04:05:06Z|1999-01-08 04:05:06.5|1999-01-08 04:05:06.|1999-01-08 04:05:06.1234567|
	1999-12-31 23:59:59.9999999|1999-01-08 24:00:00|1999-01-08 24:00:01|1999-01-08 23:59:60|1999-01-08 25:00|1999-01-08 04:60|1999-01-08 4:05 PM|
	1999-01-08 12:00 am|1999-01-08 12:30 pm|1999-01-08 13:00 pm|1999-01-08 04:05:06+02|1999-01-08 04:05:06 -08:00|1999-01-08 04:05:06+0530|
	1999-01-08 04:05:06+16|1999-01-08 04:05:06 UTC|1999-01-08 04:05:06 Europe/Paris|1999-01-08 04:05:06 Mars/Base|1999-01-08 04:05:06 EST5EDT|
	19990108T040506|19990108 040506.5|19990108T040506-08|1999-01-08 0405|1999-01-08 04|1999-01-08 05:06.5|1999-01-08 allballs|1999-01-08T|
	0044-03-15 12:00:00 BC|1999-01-08 04:05:06 04:05:06|1969-12-31 23:59:59.999999') FROM unnest('{date,timestamp}'::text[]) name;
SELECT pg_temp.forms('timestamp', ARRAY[digits], '2001-01-01 00:00:00.555555|1999-12-31 23:59:58.5|infinity') FROM unnest('{0,2,6}'::int[]) digits;
SELECT pg_temp.forms('interval', NULL, '0|1|1.5|-1.5||1 day|-1 days|2 days 3 hours|1 year 2 mons 3 days 04:05:06.789|@ 1 minute ago|1 day ago 2|
	-1 year -2 mons +3 days -04:05:06|1 mon -1 day 1 sec|1-2|-1-2|1-12|1-2 3 4:05:06|3 4:05:06|-3 +4:05|4:05|4:05.5|100:00:00|1:60|-1:60|1.5 years|1.99 years|
	1.5 months|1.5 weeks|1.5 days|-0.1 days|.5 hours|1.5 min|0.0000005 s|0.0000015 s|1 ms 2 us|1.5 s 2 ms|1 decade 1 century 1 millennium|1 quarter|1 day 1 day|
	1 hour 1:00|1d2h3m4s|1y2mon|1 microseconds|- 1 day|day|1 fortnight|1 2|1 2 hours|2147483647 days|2147483648 days|178956970 years 7 mons|178956971 years|
	-2147483648 days ago|9223372036854775807 us|-9223372036854775808 us|2562047789 hours|infinity|P1Y2M3DT4H5M6.5S|P1W|PT0S|P-1.5D|P0001-02-03T04:05:06|
	P00010203T040506|P1|PT1|P|PT|P1H|P1Y2|p1y');
SELECT pg_temp.forms('interval', mods::int[], '90|1.5|1:30|1 year 14 mons 3 days 04:05:06.555|-04:05:06.5')
	FROM unnest('{"{4}","{2}","{8}","{1024}","{2048}","{4096}","{6}","{1032}","{3080}","{7176,1}","{3072}","{7168}","{6144}","{32767,0}"}'::text[]) mods;
SELECT pg_temp.forms(name, NULL, '04:05|04:05:06.789|040506|0405|T040506|04:05 PM|12:00 am|13:00 pm|24:00|24:00:01|23:59:60|25:00|04:60|4|allballs|today|epoch||
	04:05:06-8|04:05:06+05:30:15|040506-08|040506.5+0730|04:05+16|04:05 PST|04:05 z|2003-04-12 04:05:06 America/New_York|04:05 America/New_York|04:05 Etc/GMT+3|
	2003-04-12 04:05|2003-02-30 04:05|2003-04-12|2003-04-12T04:05|jan 8 04:05|04:05 nowhere|04:05 04:05|05:06.5|046000') FROM unnest('{time,timetz}'::text[]) name;
SELECT pg_temp.forms(name, '{1}', '04:05:06.75+01|23:59:59.99+01') FROM unnest('{time,timetz}'::text[]) name;
SELECT pg_temp.forms('bytea', NULL, '|abc|é|\x|\x00Ff| \x00|\x00 ff|\x0 0|\x0|\xzz|\X00|a\\b|\001\377|\400|\1|\');
SELECT pg_temp.forms('name', NULL, '| a |' || repeat('é', 32));
SELECT pg_temp.forms('uuid', NULL, 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|{A0EEBC999C0B4EF8BB6D6BB9BD380A11}|a0ee-bc99-9c0b-4ef8-bb6d-6bb9-bd38-0a11|
	a0-eebc999c0b4ef8bb6d6bb9bd380a11|a0eebc999c0b4ef8bb6d6bb9bd380a11-|{a0eebc999c0b4ef8bb6d6bb9bd380a11|a0eebc999c0b4ef8bb6d6bb9bd380a1|g0eebc999c0b4ef8bb6d6bb9bd380a11|');
SELECT pg_temp.forms(name, NULL, '1.2.3.4|1.2.3.4/24|1.2.3.0/24|1.2.3/24|1.2.3|10|10/8|10/16|128|192.168|224|224.1|240|1.2.3.4.|1.2.3.4.5|256.0.0.0|01.002.3.4|1.2.3.4/33|1.2.3.4/|1.2.3.4/032|
	0x0a|0xc0a8f|0x| 1.2.3.4||::|::1|::2|::1.2.3.4|::ffff:1.2.3.4|1::/16|1::1/16|1:0:0:2:0:0:0:3|1:0:2:3:4:5:6:7|ABCD::/129|::/01|fe80::1%eth0|1:2|1::2::3') FROM unnest('{inet,cidr}'::text[]) name;
