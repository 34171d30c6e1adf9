-- Times of day, binary strings, identifiers and addresses, as keys, in sorts and in windows.
CREATE TABLE visit (id uuid PRIMARY KEY, at time(3), zoned timetz, host inet, net cidr, payload bytea, who name, n int) DISTRIBUTED BY (id);
INSERT INTO visit SELECT md5(i::text)::uuid, time '23:00' + i * interval '17 min 0.0006 s', (time '11:00' + i % 3 * interval '1 hour' || '+0' || i % 4)::timetz,
    set_masklen(inet '10.0.0.0' + i % 5 * 100, 22 + i % 3), ('10.0.' || i % 2)::cidr, substr(sha256(i::text::bytea), 1, i % 3), 'user' || i % 2, i
FROM generate_series(1, 12) i;
INSERT INTO visit (id, at, host, n) VALUES ('00000000-0000-0000-0000-000000000000', '24:00', '::1', 0);
INSERT INTO visit (id) VALUES ('{00000000000000000000000000000000}');
INSERT INTO visit (id) VALUES ('ffffffff-ffff-ffff-ffff-ffffffffffff');
SELECT * FROM visit ORDER BY id;
SELECT n FROM visit WHERE id = 'c4ca4238-a0b9-2382-0dcc-509a6f75849b';
SELECT host, count(*) FROM visit GROUP BY host ORDER BY host;
SELECT DISTINCT zoned FROM visit ORDER BY zoned;
SELECT DISTINCT payload FROM visit ORDER BY payload DESC;
SELECT min(at), max(at), min(zoned), max(zoned), min(host), max(net), max(who), string_agg(payload, '\x00' ORDER BY n) FROM visit;
SELECT a.n, count(*) FROM visit a JOIN visit b ON a.host = b.net OR a.host << b.net GROUP BY a.n;
SELECT count(*) FROM visit a JOIN (VALUES ('user1'::text), ('user2')) b(who) ON a.who = b.who;
SELECT n FROM visit WHERE at BETWEEN '00:30' AND '01:30' AND zoned > '10:00+00';
SELECT n, count(*) OVER (ORDER BY at RANGE BETWEEN '40 min' PRECEDING AND '1 day 20 min' FOLLOWING),
    count(*) OVER (ORDER BY zoned DESC RANGE BETWEEN '1 hour' PRECEDING AND '2000000000 hours' FOLLOWING) FROM visit;
SELECT count(*) OVER (ORDER BY at RANGE '1 day -1 hour' PRECEDING) FROM visit;
SELECT count(*) OVER (ORDER BY host RANGE 1 PRECEDING) FROM visit;
SELECT count(DISTINCT gen_random_uuid()) FROM visit;
SET timezone = 'Asia/Kolkata';
SELECT timetz '10:00', time '10:00'::timetz, timestamptz '2020-01-01 00:00Z'::timetz, localtime = now()::time, current_time(0) = now()::timetz(0), pg_typeof(current_user)::text;
SELECT timeofday()::text ~ '^\w{3} \w{3} \d\d [\d:]{8}\.\d{6} \d{4} IST$';
RESET timezone;

-- Sets from regular expressions.
SELECT n, regexp_matches(id::text, '(\d)([a-b])?-', 'g') FROM visit WHERE n < 4;
SELECT * FROM regexp_matches('foobarbequebaz', 'b[^b]+') m, regexp_split_to_table('the quick  fox', '\s*') WITH ORDINALITY s;
SELECT regexp_split_to_table('a', 'a', 'g');

-- A seed repeats PostgreSQL's numbers.
SELECT setseed(0.25)::text;
SELECT random();
SELECT random_normal(1, 2);
SELECT sum((random() * 1000)::int) FROM visit;
