-- The views of pg_catalog. Each ends with a semicolon at the end of a line.

CREATE VIEW pg_catalog.pg_tables AS
SELECT nspname AS schemaname, relname AS tablename, pg_get_userbyid(relowner) AS tableowner, NULL::name AS tablespace,
  relhasindex AS hasindexes, relhasrules AS hasrules, relhastriggers AS hastriggers, relrowsecurity AS rowsecurity
FROM pg_class JOIN pg_namespace s ON s.oid = relnamespace
WHERE relkind IN ('r', 'p');

CREATE VIEW pg_catalog.pg_views AS
SELECT nspname AS schemaname, relname AS viewname, pg_get_userbyid(relowner) AS viewowner, pg_get_viewdef(v.oid) AS definition
FROM pg_class v JOIN pg_namespace s ON s.oid = relnamespace
WHERE relkind = 'v';

CREATE VIEW pg_catalog.pg_matviews AS
SELECT nspname AS schemaname, relname AS matviewname, pg_get_userbyid(relowner) AS matviewowner, NULL::name AS tablespace,
  relhasindex AS hasindexes, relispopulated AS ispopulated, pg_get_viewdef(v.oid) AS definition
FROM pg_class v JOIN pg_namespace s ON s.oid = relnamespace
WHERE relkind = 'm';

CREATE VIEW pg_catalog.pg_dynamic_tables AS
SELECT nspname AS schemaname, relname AS dynamictablename, pg_get_userbyid(relowner) AS dynamictableowner, NULL::name AS tablespace,
  relhasindex AS hasindexes, relispopulated AS ispopulated, pg_get_viewdef(v.oid) AS definition
FROM pg_class v JOIN pg_namespace s ON s.oid = relnamespace
WHERE relkind = 'm' AND pg_get_dynamic_table_schedule(v.oid) IS NOT NULL;

CREATE VIEW pg_catalog.pg_indexes AS
SELECT nspname AS schemaname, t.relname AS tablename, i.relname AS indexname, NULL::name AS tablespace, pg_get_indexdef(indexrelid) AS indexdef
FROM pg_index JOIN pg_class t ON t.oid = indrelid JOIN pg_class i ON i.oid = indexrelid JOIN pg_namespace s ON s.oid = t.relnamespace;

CREATE VIEW pg_catalog.pg_sequences AS
SELECT nspname AS schemaname, relname AS sequencename, pg_get_userbyid(relowner) AS sequenceowner, seqtypid::regtype AS data_type,
  seqstart AS start_value, seqmin AS min_value, seqmax AS max_value, seqincrement AS increment_by, seqcycle AS cycle, seqcache AS cache_size,
  CASE WHEN has_sequence_privilege(seqrelid, 'SELECT, USAGE') THEN pg_sequence_last_value(seqrelid) END AS last_value
FROM pg_sequence JOIN pg_class q ON q.oid = seqrelid JOIN pg_namespace s ON s.oid = relnamespace
WHERE NOT pg_is_other_temp_schema(s.oid);

CREATE VIEW pg_catalog.pg_user AS
SELECT rolname AS usename, oid AS usesysid, rolcreatedb AS usecreatedb, rolsuper AS usesuper, rolreplication AS userepl,
  rolbypassrls AS usebypassrls, rolpassword AS passwd, rolvaliduntil AS valuntil, rolconfig AS useconfig
FROM pg_roles
WHERE rolcanlogin;

CREATE VIEW pg_catalog.pg_shadow AS
SELECT usename, usesysid, usecreatedb, usesuper, userepl, usebypassrls, NULL::text AS passwd, valuntil, useconfig FROM pg_user;

CREATE VIEW pg_catalog.pg_group AS
SELECT rolname AS groname, oid AS grosysid, ARRAY(SELECT member FROM pg_auth_members WHERE roleid = g.oid) AS grolist
FROM pg_roles g
WHERE NOT rolcanlogin;

CREATE VIEW pg_catalog.pg_partitions AS
SELECT rs.nspname AS schemaname, r.relname AS tablename, s.nspname AS partitionschemaname, c.relname AS partitiontablename, p.name AS partitionname,
  CASE WHEN p.depth > 0 THEN a.relname END AS parentpartitiontablename, up.name AS parentpartitionname, p.strategy AS partitiontype,
  p.depth::int2 AS partitionlevel, CASE WHEN p.strategy = 'range' AND NOT p.isdefault THEN p.position::int8 END AS partitionrank,
  p.position::int2 AS partitionposition, p.typedvalues AS partitionlistvalues, p.typedstart AS partitionrangestart,
  CASE WHEN p.strategy = 'range' THEN p.typedstart IS NOT NULL END AS partitionstartinclusive, p.typedend AS partitionrangeend,
  CASE WHEN p.strategy = 'range' THEN false END AS partitionendinclusive, NULL::text AS partitioneveryclause, p.isdefault AS partitionisdefault,
  p.bound AS partitionboundary, 'pg_default'::name AS parenttablespace, 'pg_default'::name AS partitiontablespace
FROM troupe_partitions p JOIN pg_class r ON r.oid = p.rootid JOIN pg_namespace rs ON rs.oid = r.relnamespace
  JOIN pg_class c ON c.oid = p.partid JOIN pg_namespace s ON s.oid = c.relnamespace JOIN pg_class a ON a.oid = p.parentid
  LEFT JOIN troupe_partitions up ON up.partid = p.parentid;
