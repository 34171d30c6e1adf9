-- What schema.sql leaves in its tables, views and sequences.
SET timezone = 'UTC';
SELECT * FROM customers ORDER BY id;
SELECT * FROM sales.orders ORDER BY id;
SELECT * FROM grown ORDER BY a;
SELECT * FROM a_star ORDER BY a;
SELECT * FROM sales.totals ORDER BY who;
SELECT * FROM accounts ORDER BY id;
INSERT INTO customers (seen) VALUES (NULL) RETURNING *;
INSERT INTO sales.orders (count) VALUES (4) RETURNING *;
INSERT INTO accounts VALUES ('new', 3, 'a@example.com') ON CONFLICT DO NOTHING RETURNING *;
SELECT conname, contype, convalidated FROM pg_constraint WHERE connamespace IN ('public'::regnamespace, 'sales'::regnamespace) ORDER BY 1;
SELECT heads(), plus('a', 'b'), halves(5), (SELECT max("Name") FROM sales.names());
SELECT * FROM called ORDER BY 1;
CALL sales.bump(1, 2);
INSERT INTO counted DEFAULT VALUES RETURNING n;
SELECT routine_name, routine_type, data_type, parameter_mode, parameter_name, parameter_default, obj_description(substring(specific_name FROM '\d+$')::oid, 'pg_proc')
FROM (SELECT specific_name, routine_name, routine_type, data_type FROM information_schema.routines WHERE routine_schema IN ('public', 'sales')) r
  JOIN (SELECT specific_name, ordinal_position, parameter_mode, parameter_name, parameter_default FROM information_schema.parameters) p USING (specific_name) ORDER BY 1, 3, ordinal_position;
