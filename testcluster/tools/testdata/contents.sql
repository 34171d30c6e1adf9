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
