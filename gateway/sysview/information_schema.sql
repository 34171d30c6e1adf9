-- The views of information_schema. Each shows only what the current role owns or has some right on, and ends with a semicolon at the end of a line.

CREATE VIEW information_schema.information_schema_catalog_name AS
SELECT current_database() AS catalog_name;

CREATE VIEW information_schema.schemata AS
SELECT current_database() AS catalog_name, nspname AS schema_name, pg_get_userbyid(nspowner) AS schema_owner,
  NULL::name AS default_character_set_catalog, NULL::name AS default_character_set_schema, NULL::name AS default_character_set_name, NULL::text AS sql_path
FROM pg_namespace
WHERE pg_has_role(nspowner, 'USAGE') OR has_schema_privilege(oid, 'CREATE, USAGE');

CREATE VIEW information_schema.tables AS
SELECT current_database() AS table_catalog, nspname AS table_schema, relname AS table_name,
  CASE WHEN relpersistence = 't' THEN 'LOCAL TEMPORARY' WHEN relkind = 'v' THEN 'VIEW' WHEN relkind = 'f' THEN 'FOREIGN' ELSE 'BASE TABLE' END AS table_type,
  NULL::name AS self_referencing_column_name, NULL::text AS reference_generation,
  NULL::name AS user_defined_type_catalog, NULL::name AS user_defined_type_schema, NULL::name AS user_defined_type_name,
  CASE WHEN relkind IN ('r', 'p') THEN 'YES' ELSE 'NO' END AS is_insertable_into, 'NO' AS is_typed, NULL::text AS commit_action
FROM pg_class c JOIN pg_namespace s ON s.oid = relnamespace
WHERE relkind IN ('r', 'p', 'v', 'f') AND NOT pg_is_other_temp_schema(s.oid)
  AND (pg_has_role(c.relowner, 'USAGE') OR has_table_privilege(c.oid, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE, REFERENCES, TRIGGER')
    OR has_any_column_privilege(c.oid, 'SELECT, INSERT, UPDATE, REFERENCES'));

CREATE VIEW information_schema.views AS
SELECT current_database() AS table_catalog, nspname AS table_schema, relname AS table_name,
  CASE WHEN pg_has_role(relowner, 'USAGE') THEN pg_get_viewdef(c.oid) END AS view_definition, 'NONE' AS check_option, 'NO' AS is_updatable,
  'NO' AS is_insertable_into, 'NO' AS is_trigger_updatable, 'NO' AS is_trigger_deletable, 'NO' AS is_trigger_insertable_into
FROM pg_class c JOIN pg_namespace s ON s.oid = relnamespace
WHERE relkind = 'v' AND NOT pg_is_other_temp_schema(s.oid)
  AND (pg_has_role(c.relowner, 'USAGE') OR has_table_privilege(c.oid, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE, REFERENCES, TRIGGER')
    OR has_any_column_privilege(c.oid, 'SELECT, INSERT, UPDATE, REFERENCES'));

CREATE VIEW information_schema.columns AS
SELECT current_database() AS table_catalog, s.nspname AS table_schema, c.relname AS table_name, attname AS column_name, attnum::int AS ordinal_position,
  CASE WHEN attgenerated = '' THEN pg_get_expr(adbin, adrelid) END AS column_default,
  CASE WHEN NOT attnotnull AND NOT own.typnotnull THEN 'YES' ELSE 'NO' END AS is_nullable,
  CASE WHEN t.typelem <> 0 THEN 'ARRAY' WHEN ts.nspname = 'pg_catalog' THEN format_type(t.oid, NULL) ELSE 'USER-DEFINED' END AS data_type,
  information_schema._pg_char_max_length(t.oid, greatest(atttypmod, own.typtypmod)) AS character_maximum_length,
  information_schema._pg_char_octet_length(t.oid, greatest(atttypmod, own.typtypmod)) AS character_octet_length,
  information_schema._pg_numeric_precision(t.oid, greatest(atttypmod, own.typtypmod)) AS numeric_precision,
  information_schema._pg_numeric_precision_radix(t.oid, greatest(atttypmod, own.typtypmod)) AS numeric_precision_radix,
  information_schema._pg_numeric_scale(t.oid, greatest(atttypmod, own.typtypmod)) AS numeric_scale,
  information_schema._pg_datetime_precision(t.oid, greatest(atttypmod, own.typtypmod)) AS datetime_precision,
  upper(substring(format_type(t.oid, greatest(atttypmod, own.typtypmod)) FROM '^interval (.*)')) AS interval_type, NULL::int AS interval_precision,
  NULL::name AS character_set_catalog, NULL::name AS character_set_schema, NULL::name AS character_set_name,
  NULL::name AS collation_catalog, NULL::name AS collation_schema, NULL::name AS collation_name,
  CASE own.typtype WHEN 'd' THEN current_database() END AS domain_catalog, CASE own.typtype WHEN 'd' THEN os.nspname END AS domain_schema,
  CASE own.typtype WHEN 'd' THEN own.typname END AS domain_name, current_database() AS udt_catalog, ts.nspname AS udt_schema, t.typname AS udt_name,
  NULL::name AS scope_catalog, NULL::name AS scope_schema, NULL::name AS scope_name, NULL::int AS maximum_cardinality,
  attnum::name AS dtd_identifier, 'NO' AS is_self_referencing, CASE WHEN attidentity <> '' THEN 'YES' ELSE 'NO' END AS is_identity,
  CASE attidentity WHEN 'a' THEN 'ALWAYS' WHEN 'd' THEN 'BY DEFAULT' END AS identity_generation, seqstart::text AS identity_start,
  seqincrement::text AS identity_increment, seqmax::text AS identity_maximum, seqmin::text AS identity_minimum,
  CASE WHEN seqcycle THEN 'YES' ELSE 'NO' END AS identity_cycle, CASE attgenerated WHEN '' THEN 'NEVER' ELSE 'ALWAYS' END AS is_generated,
  CASE WHEN attgenerated <> '' THEN pg_get_expr(adbin, adrelid) END AS generation_expression, CASE WHEN c.relkind IN ('r', 'p') THEN 'YES' ELSE 'NO' END AS is_updatable
FROM pg_attribute JOIN pg_class c ON c.oid = attrelid JOIN pg_namespace s ON s.oid = c.relnamespace
  JOIN pg_type own ON own.oid = atttypid JOIN pg_namespace os ON os.oid = own.typnamespace
  JOIN pg_type t ON t.oid = coalesce(nullif(own.typbasetype, 0), own.oid) JOIN pg_namespace ts ON ts.oid = t.typnamespace
  LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
  LEFT JOIN (pg_depend JOIN pg_sequence ON seqrelid = objid AND classid = 'pg_catalog.pg_class'::regclass AND deptype = 'i')
    ON refobjid = attrelid AND refobjsubid = attnum
WHERE c.relkind IN ('r', 'p', 'v', 'f') AND NOT pg_is_other_temp_schema(s.oid)
  AND (pg_has_role(c.relowner, 'USAGE') OR has_column_privilege(attrelid, attnum, 'SELECT, INSERT, UPDATE, REFERENCES'));

CREATE VIEW information_schema.table_constraints AS
SELECT current_database() AS constraint_catalog, nspname AS constraint_schema, k.name AS constraint_name,
  current_database() AS table_catalog, nspname AS table_schema, relname AS table_name,
  CASE k.kind WHEN 'p' THEN 'PRIMARY KEY' WHEN 'u' THEN 'UNIQUE' WHEN 'f' THEN 'FOREIGN KEY' ELSE 'CHECK' END AS constraint_type,
  'NO' AS is_deferrable, 'NO' AS initially_deferred, CASE WHEN k.enforced THEN 'YES' ELSE 'NO' END AS enforced,
  CASE WHEN k.kind = 'u' THEN CASE WHEN NOT k.nulls_equal THEN 'YES' ELSE 'NO' END END AS nulls_distinct
FROM (
  SELECT conrelid, conname, contype, indnullsnotdistinct, CASE WHEN contype = 'f' THEN pg_get_constraintdef(oid) NOT LIKE '% NOT ENFORCED' ELSE true END
  FROM pg_constraint LEFT JOIN pg_index ON indexrelid = conindid
  UNION ALL
  SELECT oid, concat_ws('_', relnamespace, oid, attnum, 'not_null')::name, 'c', NULL, true
  FROM pg_attribute JOIN pg_class ON oid = attrelid WHERE attnotnull AND relkind IN ('r', 'p')
) k (relation, name, kind, nulls_equal, enforced) JOIN pg_class c ON c.oid = k.relation JOIN pg_namespace s ON s.oid = relnamespace
WHERE NOT pg_is_other_temp_schema(s.oid)
  AND (pg_has_role(c.relowner, 'USAGE') OR has_table_privilege(c.oid, 'INSERT, UPDATE, DELETE, TRUNCATE, REFERENCES, TRIGGER')
    OR has_any_column_privilege(c.oid, 'INSERT, UPDATE, REFERENCES'));

CREATE VIEW information_schema.key_column_usage AS
SELECT current_database() AS constraint_catalog, nspname AS constraint_schema, conname AS constraint_name,
  current_database() AS table_catalog, nspname AS table_schema, relname AS table_name, attname AS column_name, e.n::int AS ordinal_position,
  CASE WHEN contype = 'f' THEN array_position(indkey::int2[], confkey[e.n]) + 1 END AS position_in_unique_constraint
FROM pg_constraint CROSS JOIN unnest(conkey) WITH ORDINALITY e (number, n)
  JOIN pg_class c ON c.oid = conrelid JOIN pg_namespace s ON s.oid = relnamespace
  JOIN pg_attribute ON attrelid = conrelid AND attnum = e.number LEFT JOIN pg_index ON indexrelid = conindid
WHERE contype <> 'c' AND NOT pg_is_other_temp_schema(s.oid)
  AND (pg_has_role(relowner, 'USAGE') OR has_column_privilege(attrelid, attnum, 'SELECT, INSERT, UPDATE, REFERENCES'));

CREATE VIEW information_schema.referential_constraints AS
SELECT current_database() AS constraint_catalog, s.nspname AS constraint_schema, k.conname AS constraint_name,
  CASE WHEN u.oid IS NOT NULL THEN current_database() END AS unique_constraint_catalog, us.nspname AS unique_constraint_schema,
  u.conname AS unique_constraint_name, CASE k.confmatchtype WHEN 'f' THEN 'FULL' ELSE 'NONE' END AS match_option,
  CASE k.confupdtype WHEN 'c' THEN 'CASCADE' WHEN 'n' THEN 'SET NULL' WHEN 'd' THEN 'SET DEFAULT' WHEN 'r' THEN 'RESTRICT' ELSE 'NO ACTION' END AS update_rule,
  CASE k.confdeltype WHEN 'c' THEN 'CASCADE' WHEN 'n' THEN 'SET NULL' WHEN 'd' THEN 'SET DEFAULT' WHEN 'r' THEN 'RESTRICT' ELSE 'NO ACTION' END AS delete_rule
FROM pg_constraint k JOIN pg_class c ON c.oid = k.conrelid JOIN pg_namespace s ON s.oid = k.connamespace
  LEFT JOIN (pg_constraint u JOIN pg_namespace us ON us.oid = u.connamespace) ON u.conindid = k.conindid AND u.contype IN ('p', 'u')
WHERE k.contype = 'f'
  AND (pg_has_role(c.relowner, 'USAGE') OR has_table_privilege(c.oid, 'INSERT, UPDATE, DELETE, TRUNCATE, REFERENCES, TRIGGER')
    OR has_any_column_privilege(c.oid, 'INSERT, UPDATE, REFERENCES'));

CREATE VIEW information_schema.constraint_column_usage AS
SELECT current_database() AS table_catalog, s.nspname AS table_schema, relname AS table_name, attname AS column_name,
  current_database() AS constraint_catalog, ks.nspname AS constraint_schema, conname AS constraint_name
FROM pg_constraint CROSS JOIN unnest(coalesce(confkey, conkey)) e (number) JOIN pg_namespace ks ON ks.oid = connamespace
  JOIN pg_class c ON c.oid = coalesce(nullif(confrelid, 0), conrelid) JOIN pg_namespace s ON s.oid = relnamespace
  JOIN pg_attribute ON attrelid = c.oid AND attnum = e.number
WHERE pg_has_role(relowner, 'USAGE');

CREATE VIEW information_schema.constraint_table_usage AS
SELECT current_database() AS table_catalog, s.nspname AS table_schema, relname AS table_name,
  current_database() AS constraint_catalog, ks.nspname AS constraint_schema, conname AS constraint_name
FROM pg_constraint JOIN pg_namespace ks ON ks.oid = connamespace
  JOIN pg_class c ON c.oid = coalesce(nullif(confrelid, 0), conrelid) JOIN pg_namespace s ON s.oid = relnamespace
WHERE contype <> 'c' AND pg_has_role(relowner, 'USAGE');

CREATE VIEW information_schema.check_constraints AS
SELECT current_database() AS constraint_catalog, nspname AS constraint_schema, k.name AS constraint_name, k.clause AS check_clause
FROM (
  SELECT connamespace, coalesce(relowner, typowner), conname, substr(pg_get_constraintdef(own.oid), length('CHECK ') + 1)
  FROM pg_constraint own LEFT JOIN pg_class c ON c.oid = conrelid LEFT JOIN pg_type t ON t.oid = contypid WHERE contype = 'c'
  UNION ALL
  SELECT relnamespace, relowner, concat_ws('_', relnamespace, oid, attnum, 'not_null')::name, attname || ' IS NOT NULL'
  FROM pg_attribute JOIN pg_class ON oid = attrelid WHERE attnotnull AND relkind IN ('r', 'p')
) k (namespace, owner, name, clause) JOIN pg_namespace s ON s.oid = k.namespace
WHERE pg_has_role(k.owner, 'USAGE');

CREATE VIEW information_schema.view_table_usage AS
SELECT DISTINCT current_database() AS view_catalog, vs.nspname AS view_schema, v.relname AS view_name,
  current_database() AS table_catalog, ts.nspname AS table_schema, t.relname AS table_name
FROM pg_depend JOIN pg_rewrite r ON r.oid = objid JOIN pg_class v ON v.oid = ev_class JOIN pg_namespace vs ON vs.oid = v.relnamespace
  JOIN pg_class t ON t.oid = refobjid JOIN pg_namespace ts ON ts.oid = t.relnamespace
WHERE classid = r.tableoid AND refclassid = t.tableoid AND deptype = 'n' AND t.relkind IN ('r', 'p', 'v', 'f') AND pg_has_role(t.relowner, 'USAGE');

CREATE VIEW information_schema.sequences AS
SELECT current_database() AS sequence_catalog, nspname AS sequence_schema, relname AS sequence_name, format_type(seqtypid, NULL) AS data_type,
  information_schema._pg_numeric_precision(seqtypid, -1) AS numeric_precision, 2 AS numeric_precision_radix, 0 AS numeric_scale,
  seqstart::text AS start_value, seqmin::text AS minimum_value, seqmax::text AS maximum_value, seqincrement::text AS increment,
  CASE WHEN seqcycle THEN 'YES' ELSE 'NO' END AS cycle_option
FROM pg_sequence JOIN pg_class c ON c.oid = seqrelid JOIN pg_namespace s ON s.oid = relnamespace
WHERE NOT pg_is_other_temp_schema(s.oid) AND (pg_has_role(relowner, 'USAGE') OR has_sequence_privilege(seqrelid, 'SELECT, UPDATE, USAGE'))
  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = c.tableoid AND objid = seqrelid AND deptype = 'i');

CREATE VIEW information_schema.domains AS
SELECT current_database() AS domain_catalog, s.nspname AS domain_schema, d.typname AS domain_name,
  CASE WHEN t.typelem <> 0 THEN 'ARRAY' WHEN ts.nspname = 'pg_catalog' THEN format_type(t.oid, NULL) ELSE 'USER-DEFINED' END AS data_type,
  information_schema._pg_char_max_length(t.oid, d.typtypmod) AS character_maximum_length,
  information_schema._pg_char_octet_length(t.oid, d.typtypmod) AS character_octet_length,
  NULL::name AS character_set_catalog, NULL::name AS character_set_schema, NULL::name AS character_set_name,
  NULL::name AS collation_catalog, NULL::name AS collation_schema, NULL::name AS collation_name,
  information_schema._pg_numeric_precision(t.oid, d.typtypmod) AS numeric_precision,
  information_schema._pg_numeric_precision_radix(t.oid, d.typtypmod) AS numeric_precision_radix,
  information_schema._pg_numeric_scale(t.oid, d.typtypmod) AS numeric_scale,
  information_schema._pg_datetime_precision(t.oid, d.typtypmod) AS datetime_precision,
  upper(substring(format_type(t.oid, d.typtypmod) FROM '^interval (.*)')) AS interval_type, NULL::int AS interval_precision,
  d.typdefault AS domain_default, current_database() AS udt_catalog, ts.nspname AS udt_schema, t.typname AS udt_name,
  NULL::name AS scope_catalog, NULL::name AS scope_schema, NULL::name AS scope_name, NULL::int AS maximum_cardinality, '1'::name AS dtd_identifier
FROM pg_type d JOIN pg_namespace s ON s.oid = d.typnamespace JOIN pg_type t ON t.oid = d.typbasetype JOIN pg_namespace ts ON ts.oid = t.typnamespace
WHERE pg_has_role(d.typowner, 'USAGE') OR has_type_privilege(d.oid, 'USAGE');

CREATE VIEW information_schema.domain_constraints AS
SELECT current_database() AS constraint_catalog, nspname AS constraint_schema, conname AS constraint_name,
  current_database() AS domain_catalog, nspname AS domain_schema, typname AS domain_name, 'NO' AS is_deferrable, 'NO' AS initially_deferred
FROM pg_constraint JOIN pg_type d ON d.oid = contypid JOIN pg_namespace s ON s.oid = typnamespace
WHERE pg_has_role(typowner, 'USAGE') OR has_type_privilege(d.oid, 'USAGE');

CREATE VIEW information_schema.routines AS
SELECT current_database() AS specific_catalog, s.nspname AS specific_schema, concat_ws('_', proname, p.oid)::name AS specific_name,
  current_database() AS routine_catalog, s.nspname AS routine_schema, proname AS routine_name,
  CASE prokind WHEN 'f' THEN 'FUNCTION' WHEN 'p' THEN 'PROCEDURE' END AS routine_type,
  NULL::name AS module_catalog, NULL::name AS module_schema, NULL::name AS module_name,
  NULL::name AS udt_catalog, NULL::name AS udt_schema, NULL::name AS udt_name,
  CASE WHEN prokind <> 'p' THEN
    CASE WHEN t.typelem <> 0 THEN 'ARRAY' WHEN ts.nspname = 'pg_catalog' THEN format_type(t.oid, NULL) ELSE 'USER-DEFINED' END
  END AS data_type,
  NULL::int AS character_maximum_length, NULL::int AS character_octet_length,
  NULL::name AS character_set_catalog, NULL::name AS character_set_schema, NULL::name AS character_set_name,
  NULL::name AS collation_catalog, NULL::name AS collation_schema, NULL::name AS collation_name,
  NULL::int AS numeric_precision, NULL::int AS numeric_precision_radix, NULL::int AS numeric_scale, NULL::int AS datetime_precision,
  NULL::text AS interval_type, NULL::int AS interval_precision,
  CASE WHEN prokind <> 'p' THEN current_database() END AS type_udt_catalog, ts.nspname AS type_udt_schema, t.typname AS type_udt_name,
  NULL::name AS scope_catalog, NULL::name AS scope_schema, NULL::name AS scope_name, NULL::int AS maximum_cardinality,
  CASE WHEN prokind <> 'p' THEN '0'::name END AS dtd_identifier, CASE lanname WHEN 'sql' THEN 'SQL' ELSE 'EXTERNAL' END AS routine_body,
  CASE WHEN pg_has_role(proowner, 'USAGE') THEN prosrc END AS routine_definition, NULL::text AS external_name, upper(lanname) AS external_language,
  'GENERAL' AS parameter_style, CASE WHEN provolatile = 'i' THEN 'YES' ELSE 'NO' END AS is_deterministic, 'MODIFIES' AS sql_data_access,
  CASE WHEN prokind <> 'p' THEN CASE WHEN proisstrict THEN 'YES' ELSE 'NO' END END AS is_null_call, NULL::text AS sql_path, 'YES' AS schema_level_routine,
  0 AS max_dynamic_result_sets, NULL::text AS is_user_defined_cast, NULL::text AS is_implicitly_invocable,
  CASE WHEN prosecdef THEN 'DEFINER' ELSE 'INVOKER' END AS security_type
FROM pg_proc p JOIN pg_namespace s ON s.oid = pronamespace JOIN pg_language l ON l.oid = prolang
  LEFT JOIN (pg_type t JOIN pg_namespace ts ON ts.oid = t.typnamespace) ON t.oid = prorettype AND prokind <> 'p'
WHERE pg_has_role(proowner, 'USAGE') OR has_function_privilege(p.oid, 'EXECUTE');

CREATE VIEW information_schema.parameters AS
SELECT current_database() AS specific_catalog, s.nspname AS specific_schema, concat_ws('_', proname, p.oid)::name AS specific_name,
  a.n::int AS ordinal_position, CASE proargmodes[a.n] WHEN 'o' THEN 'OUT' WHEN 't' THEN 'OUT' WHEN 'b' THEN 'INOUT' ELSE 'IN' END AS parameter_mode,
  'NO' AS is_result, 'NO' AS as_locator, nullif(proargnames[a.n], '')::name AS parameter_name,
  CASE WHEN t.typelem <> 0 THEN 'ARRAY' WHEN ts.nspname = 'pg_catalog' THEN format_type(t.oid, NULL) ELSE 'USER-DEFINED' END AS data_type,
  NULL::int AS character_maximum_length, NULL::int AS character_octet_length,
  NULL::name AS character_set_catalog, NULL::name AS character_set_schema, NULL::name AS character_set_name,
  NULL::name AS collation_catalog, NULL::name AS collation_schema, NULL::name AS collation_name,
  NULL::int AS numeric_precision, NULL::int AS numeric_precision_radix, NULL::int AS numeric_scale, NULL::int AS datetime_precision,
  NULL::text AS interval_type, NULL::int AS interval_precision,
  current_database() AS udt_catalog, ts.nspname AS udt_schema, t.typname AS udt_name,
  NULL::name AS scope_catalog, NULL::name AS scope_schema, NULL::name AS scope_name, NULL::int AS maximum_cardinality, a.n::name AS dtd_identifier,
  CASE WHEN pg_has_role(proowner, 'USAGE') THEN pg_get_function_arg_default(p.oid, a.n::int) END AS parameter_default
FROM pg_proc p CROSS JOIN unnest(coalesce(proallargtypes, proargtypes::oid[])) WITH ORDINALITY a (type, n)
  JOIN pg_namespace s ON s.oid = pronamespace JOIN pg_type t ON t.oid = a.type JOIN pg_namespace ts ON ts.oid = t.typnamespace
WHERE pg_has_role(proowner, 'USAGE') OR has_function_privilege(p.oid, 'EXECUTE');

CREATE VIEW information_schema.table_privileges AS
SELECT pg_get_userbyid(g.grantor) AS grantor, CASE g.grantee WHEN 0 THEN 'PUBLIC' ELSE pg_get_userbyid(g.grantee) END AS grantee,
  current_database() AS table_catalog, nspname AS table_schema, relname AS table_name, g.privilege_type,
  CASE WHEN g.is_grantable OR g.grantee <> 0 AND pg_has_role(g.grantee, relowner, 'USAGE') THEN 'YES' ELSE 'NO' END AS is_grantable,
  CASE WHEN g.privilege_type = 'SELECT' THEN 'YES' ELSE 'NO' END AS with_hierarchy
FROM pg_class JOIN pg_namespace s ON s.oid = relnamespace CROSS JOIN aclexplode(coalesce(relacl, acldefault('r', relowner))) g
WHERE relkind IN ('r', 'p', 'v', 'f') AND (g.grantee = 0 OR pg_has_role(g.grantor, 'USAGE') OR pg_has_role(g.grantee, 'USAGE'));

CREATE VIEW information_schema.column_privileges AS
SELECT DISTINCT pg_get_userbyid(g.grantor) AS grantor, CASE g.grantee WHEN 0 THEN 'PUBLIC' ELSE pg_get_userbyid(g.grantee) END AS grantee,
  current_database() AS table_catalog, nspname AS table_schema, relname AS table_name, attname AS column_name, g.privilege_type,
  CASE WHEN g.is_grantable OR g.grantee <> 0 AND pg_has_role(g.grantee, relowner, 'USAGE') THEN 'YES' ELSE 'NO' END AS is_grantable
FROM pg_attribute JOIN pg_class c ON c.oid = attrelid JOIN pg_namespace s ON s.oid = relnamespace
  CROSS JOIN aclexplode(coalesce(relacl, acldefault('r', relowner)) || attacl) g
WHERE relkind IN ('r', 'p', 'v', 'f') AND g.privilege_type IN ('SELECT', 'INSERT', 'UPDATE', 'REFERENCES')
  AND (g.grantee = 0 OR pg_has_role(g.grantor, 'USAGE') OR pg_has_role(g.grantee, 'USAGE'));

CREATE VIEW information_schema.routine_privileges AS
SELECT pg_get_userbyid(g.grantor) AS grantor, CASE g.grantee WHEN 0 THEN 'PUBLIC' ELSE pg_get_userbyid(g.grantee) END AS grantee,
  current_database() AS specific_catalog, nspname AS specific_schema, concat_ws('_', proname, p.oid)::name AS specific_name,
  current_database() AS routine_catalog, nspname AS routine_schema, proname AS routine_name, g.privilege_type,
  CASE WHEN g.is_grantable OR g.grantee <> 0 AND pg_has_role(g.grantee, proowner, 'USAGE') THEN 'YES' ELSE 'NO' END AS is_grantable
FROM pg_proc p JOIN pg_namespace s ON s.oid = pronamespace CROSS JOIN aclexplode(coalesce(proacl, acldefault('f', proowner))) g
WHERE (g.grantee = 0 OR pg_has_role(g.grantor, 'USAGE') OR pg_has_role(g.grantee, 'USAGE'));

CREATE VIEW information_schema.enabled_roles AS
SELECT rolname AS role_name FROM pg_roles WHERE pg_has_role(oid, 'USAGE');

CREATE VIEW information_schema.applicable_roles AS
SELECT pg_get_userbyid(member) AS grantee, pg_get_userbyid(roleid) AS role_name, CASE WHEN admin_option THEN 'YES' ELSE 'NO' END AS is_grantable
FROM pg_auth_members
WHERE pg_has_role(member, 'USAGE');

CREATE VIEW information_schema.role_table_grants AS
SELECT * FROM information_schema.table_privileges
WHERE EXISTS (SELECT FROM information_schema.enabled_roles WHERE role_name IN (grantor, grantee));

CREATE VIEW information_schema.role_column_grants AS
SELECT * FROM information_schema.column_privileges
WHERE EXISTS (SELECT FROM information_schema.enabled_roles WHERE role_name IN (grantor, grantee));

CREATE VIEW information_schema.role_routine_grants AS
SELECT * FROM information_schema.routine_privileges
WHERE EXISTS (SELECT FROM information_schema.enabled_roles WHERE role_name IN (grantor, grantee));
