-- The views of gp_toolkit and diskquota. Each ends with a semicolon at the end of a line.

CREATE VIEW gp_toolkit.__gp_table_usage AS
SELECT relid, nspname, relname, relkind, sum(bytes)::int8 AS bytes, sum(row_count)::int8 AS row_count, sum(dead_rows)::int8 AS dead_rows,
  avg(row_count - dead_rows) AS mean, max(row_count - dead_rows) AS most, coalesce(stddev_samp(row_count - dead_rows), 0) AS deviation
FROM troupe_table_sizes JOIN pg_class c ON c.oid = relid JOIN pg_namespace s ON s.oid = relnamespace
GROUP BY relid, nspname, relname, relkind;

CREATE VIEW gp_toolkit.gp_skew_coefficients AS
SELECT relid AS skcoid, nspname AS skcnamespace, relname AS skcrelname, coalesce(deviation / nullif(mean, 0) * 100, 0) AS skccoeff
FROM gp_toolkit.__gp_table_usage WHERE relkind <> 'p';

CREATE VIEW gp_toolkit.gp_skew_idle_fractions AS
SELECT relid AS sifoid, nspname AS sifnamespace, relname AS sifrelname, coalesce((most - mean) / nullif(most, 0), 0) AS siffraction
FROM gp_toolkit.__gp_table_usage WHERE relkind <> 'p';

CREATE VIEW gp_toolkit.gp_bloat_diag AS
SELECT relid AS bdirelid, nspname AS bdinspname, relname AS bdirelname, ceil(bytes / 32768.0)::int4 AS bdirelpages,
  ceil(bytes / 32768.0 * (row_count - dead_rows) / row_count)::int4 AS bdiexppages,
  CASE WHEN dead_rows * 2 > row_count THEN 'significant' ELSE 'moderate' END || ' amount of bloat suspected' AS bdidiag
FROM gp_toolkit.__gp_table_usage
WHERE dead_rows * 10 > row_count AND bytes > 32768;

CREATE VIEW gp_toolkit.gp_stats_missing AS
SELECT nspname AS smischema, relname AS smitable, reltuples > 0 AS smisize, relnatts::int8 AS smicols, coalesce(known, 0) AS smirecs
FROM pg_class JOIN pg_namespace s ON s.oid = relnamespace
  LEFT JOIN (SELECT schemaname, tablename, count(*) AS known FROM pg_stats GROUP BY 1, 2) k ON schemaname = nspname AND tablename = relname
WHERE relkind = 'r' AND nspname <> 'pg_catalog' AND coalesce(known, 0) < relnatts;

CREATE VIEW gp_toolkit.gp_size_of_database AS
SELECT datname AS sodddatname, pg_database_size(oid) AS sodddatsize FROM pg_database WHERE has_database_privilege(oid, 'CONNECT');

CREATE VIEW gp_toolkit.gp_size_of_schema_disk AS
SELECT s.nspname AS sosdnsp, coalesce(sum(bytes), 0) AS sosdschematablesize, 0::numeric AS sosdschemaidxsize
FROM pg_namespace s LEFT JOIN gp_toolkit.__gp_table_usage u ON u.nspname = s.nspname
WHERE s.nspname NOT IN ('pg_catalog', 'information_schema')
GROUP BY s.nspname;

CREATE VIEW gp_toolkit.gp_size_of_table_disk AS
SELECT relid AS sotdoid, bytes AS sotdsize, 0::int8 AS sotdtoastsize, 0::int8 AS sotdadditionalsize, nspname AS sotdschemaname, relname AS sotdtablename
FROM gp_toolkit.__gp_table_usage;

CREATE VIEW gp_toolkit.gp_size_of_table_uncompressed AS
SELECT relid AS sotuoid, troupe_uncompressed_size(relid)::float8 AS sotusize, nspname AS sotuschemaname, relname AS sotutablename
FROM gp_toolkit.__gp_table_usage;

CREATE VIEW gp_toolkit.gp_size_of_table_and_indexes_disk AS
SELECT relid AS sotaidoid, bytes AS sotaidtablesize, 0::int8 AS sotaididxsize, nspname AS sotaidschemaname, relname AS sotaidtablename
FROM gp_toolkit.__gp_table_usage;

CREATE VIEW gp_toolkit.gp_locks_on_relation AS
SELECT locktype AS lorlocktype, database AS lordatabase, relname AS lorrelname, relation AS lorrelation, transactionid AS lortransaction,
  l.pid AS lorpid, mode AS lormode, granted AS lorgranted, query AS lorcurrentquery
FROM pg_locks l JOIN pg_class c ON c.oid = relation JOIN pg_stat_activity a ON a.pid = l.pid;

CREATE VIEW gp_toolkit.gp_workfile_usage_per_query AS
SELECT datname, pid, sess_id, command_cnt, usename, query, segid, sum(size) AS size, sum(numfiles) AS numfiles
FROM gp_toolkit.gp_workfile_entries
GROUP BY datname, pid, sess_id, command_cnt, usename, query, segid;

CREATE VIEW gp_toolkit.gp_workfile_usage_per_segment AS
SELECT content AS segid, coalesce(sum(size), 0) AS size, coalesce(sum(numfiles), 0) AS numfiles
FROM gp_segment_configuration LEFT JOIN gp_toolkit.gp_workfile_entries ON segid = content
WHERE role = 'p'
GROUP BY content;

CREATE VIEW gp_toolkit.gp_resgroup_role AS
SELECT rolname AS rrrolname, rsgname AS rrrsgname FROM pg_roles JOIN pg_resgroup g ON g.oid = rolresgroup;

CREATE VIEW diskquota.show_fast_schema_quota_view AS
SELECT name AS schema_name, oid AS schema_oid, quota_bytes / 1048576 AS quota_in_mb, used_bytes AS nspsize_in_bytes FROM troupe_quotas WHERE kind = 'schema';

CREATE VIEW diskquota.show_fast_role_quota_view AS
SELECT name AS role_name, oid AS role_oid, quota_bytes / 1048576 AS quota_in_mb, used_bytes AS rolsize_in_bytes FROM troupe_quotas WHERE kind = 'role';

CREATE VIEW diskquota.show_fast_database_size_view AS
SELECT pg_database_size(current_database()) AS dbsize;

CREATE VIEW gp_toolkit.gp_partitions AS
SELECT rs.nspname AS schemaname, r.relname AS tablename, s.nspname AS partitionschemaname, c.relname AS partitiontablename,
  a.relname AS parentpartitiontablename, p.strategy AS partitiontype, p.depth + 1 AS partitionlevel,
  CASE WHEN p.strategy = 'range' AND NOT p.isdefault THEN p.position END AS partitionrank, p.listvalues AS partitionlistvalues,
  p.rangestart AS partitionrangestart, p.rangeend AS partitionrangeend, p.isdefault AS partitionisdefault, p.bound AS partitionboundary,
  'pg_default'::name AS parenttablespace, 'pg_default'::name AS partitiontablespace
FROM troupe_partitions p JOIN pg_class r ON r.oid = p.rootid JOIN pg_namespace rs ON rs.oid = r.relnamespace
  JOIN pg_class c ON c.oid = p.partid JOIN pg_namespace s ON s.oid = c.relnamespace JOIN pg_class a ON a.oid = p.parentid;

CREATE VIEW gp_toolkit.gp_resgroup_dump AS
SELECT statement FROM (
  SELECT 1 AS step, format('CREATE RESOURCE GROUP %I WITH (concurrency=%s);', groupname, concurrency) AS statement
  FROM gp_toolkit.gp_resgroup_config WHERE groupname NOT IN ('default_group', 'admin_group')
  UNION ALL
  SELECT 2, format('ALTER RESOURCE GROUP %I SET %s %s;', groupname, name, value)
  FROM (SELECT groupname, unnest(ARRAY['concurrency', 'cpu_max_percent', 'cpu_weight', 'memory_quota', 'min_cost']) AS name,
      unnest(ARRAY[concurrency, cpu_max_percent, cpu_weight, memory_quota, min_cost]) AS value
    FROM gp_toolkit.gp_resgroup_config) limits
  UNION ALL
  SELECT 3, format('ALTER ROLE %I RESOURCE GROUP %I;', rolname, rsgname)
  FROM pg_roles JOIN pg_resgroup g ON g.oid = rolresgroup
  WHERE rsgname <> CASE WHEN rolsuper THEN 'admin_group' ELSE 'default_group' END) steps
ORDER BY step, statement;
