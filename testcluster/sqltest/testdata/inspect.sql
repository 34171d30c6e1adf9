SELECT n, pg_size_pretty(n), pg_size_pretty(-n), pg_size_pretty(n + 0.5)
FROM unnest('{0,10239,10240,10751,10752,10485247,10485248,10736893951,10736893952,10994579406848,11258449312612351,9223372036854775807}'::int8[]) n;
SELECT pg_size_pretty(1e30), pg_size_pretty('NaN'::numeric), pg_size_pretty('-inf'::numeric);
SELECT s, pg_size_bytes(s) FROM unnest('{1," 1.5 kb ",-.5MB,1e2GB,+2.TB,1pb,3 Bytes,2B,0.5}'::text[]) s;
SELECT pg_size_bytes('1 kilo');
SELECT pg_size_bytes('.');
SELECT pg_size_bytes('1e');
SELECT pg_size_bytes('9000 PB');

SELECT format_type(23, NULL), format_type(1043, 14), format_type(1042, -1), format_type(1042, NULL), format_type(1231, 655366), format_type(1184, 3), format_type(0, 0), format_type(9999, NULL), format_type(NULL, 1);

CREATE TYPE mood AS ENUM ('sad');
CREATE TABLE input (t text);
INSERT INTO input VALUES ('1'), ('99999'), ('sad'), ('{1}'), ('2020-02-30'), ('[1]'), (NULL);
SELECT t, pg_input_is_valid(t, 'int2'), pg_input_is_valid(t, 'numeric(3,1)'), pg_input_is_valid(t, 'varchar(3)'), pg_input_is_valid(t, 'int[]'),
  pg_input_is_valid(t, 'date'), pg_input_is_valid(t, 'jsonb'), pg_input_is_valid(t, 'mood') FROM input;
SELECT pg_input_is_valid('1', 'nonesuch');
SELECT pg_input_is_valid('1', 'int + 1');

SELECT set_config('app.tenant', 'a', false), current_setting('app.tenant');
SELECT set_config('app.tenant', 'b', true);
SELECT current_setting('app.tenant');
BEGIN;
SELECT set_config('timezone', 'asia/tokyo', true);
SELECT timestamptz '2020-01-01Z';
SAVEPOINT s;
SELECT set_config('app.tenant', t, false) FROM input WHERE t = 'sad';
SELECT current_setting('app.tenant');
ROLLBACK TO s;
COMMIT;
SELECT current_setting('app.tenant'), timestamptz '2020-01-01Z';
SELECT set_config('app.tenant', 'c', false), 1 / (length(t) - 3) FROM input WHERE t = 'sad';
SELECT current_setting('app.tenant');
INSERT INTO input SELECT set_config('app.tenant', 'd', false);
SELECT current_setting('app.tenant'), set_config('app.tenant', NULL, NULL);
SELECT set_config('nonesuch', '1', false);
SELECT set_config('transaction_isolation', 'serializable', true);
SELECT set_config(NULL, '1', false);
