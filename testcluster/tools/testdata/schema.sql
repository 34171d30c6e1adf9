-- Every kind of object, in SQL that PostgreSQL takes too.
CREATE SCHEMA sales;
CREATE TYPE mood AS ENUM ('sad', 'it''s fine', 'glad');
CREATE TYPE sales.address AS (street text, zip varchar(10), feeling mood);
CREATE DOMAIN sales.price AS numeric(10,2) NOT NULL DEFAULT 1 CHECK (VALUE >= 1.00);
CREATE SEQUENCE tickets AS integer START 100 INCREMENT 5 MAXVALUE 1000 CYCLE;
CREATE TABLE customers (
    id serial PRIMARY KEY,
    name text NOT NULL DEFAULT 'nobody' CHECK (name <> ''),
    "Odd Name" varchar(20),
    feeling mood DEFAULT 'glad',
    home sales.address,
    tags text[],
    born date DEFAULT '2000-01-01',
    seen timestamptz(3) DEFAULT now(),
    UNIQUE NULLS NOT DISTINCT (id, name) INCLUDE (born)
);
CREATE TABLE sales.orders (
    id bigint GENERATED ALWAYS AS IDENTITY (START 10),
    customer integer REFERENCES customers ON DELETE CASCADE,
    ticket integer DEFAULT nextval('tickets'),
    price sales.price,
    count smallint CONSTRAINT positive CHECK (count > 0),
    doubled integer GENERATED ALWAYS AS (count * 2) STORED,
    details jsonb,
    wait interval day to second,
    code char(3),
    PRIMARY KEY (id)
);
CREATE INDEX ON sales.orders (customer, ticket);
CREATE UNIQUE INDEX one_code ON sales.orders (id, code);
CREATE INDEX lowered ON customers (lower(name) DESC, (id + 1) NULLS FIRST, born DESC NULLS LAST) INCLUDE (seen) WHERE feeling <> 'sad';
CREATE VIEW glad AS SELECT id, name FROM customers WHERE feeling = 'glad';
CREATE VIEW sales.totals (who, total) AS SELECT c.name, sum(o.price) FROM customers c JOIN sales.orders o ON o.customer = c.id GROUP BY c.id;
CREATE TABLE grown (a integer, b text);
CREATE VIEW a_star AS SELECT * FROM grown JOIN glad ON a = id;
ALTER TABLE grown ADD COLUMN c bytea;
INSERT INTO customers (name, "Odd Name", home, tags, seen) VALUES
    ('Ann', E'tab\there', ('Main St', '123', 'sad'), '{a,"b c",NULL}', '2024-05-06 07:08:09.123+02'), ('Bo', NULL, NULL, '{}', NULL);
INSERT INTO sales.orders (customer, price, count, details, wait, code) VALUES (1, 9.5, 2, '{"k": [1, null]}', '1 day 02:00', 'x'), (2, 1, 1, NULL, NULL, NULL);
INSERT INTO grown VALUES (1, E'line\nbreak', '\x00ff'), (-1, '\.', NULL);
ALTER TABLE grown ADD CONSTRAINT later CHECK (a > 0) NOT VALID;
CREATE TABLE accounts (note text, id integer, email text);
INSERT INTO accounts VALUES ('one', 1, 'a@example.com'), ('two', 2, 'b@example.com');
ALTER TABLE accounts ADD PRIMARY KEY (id);
ALTER TABLE accounts ADD UNIQUE (email);
CREATE FUNCTION plus(a integer, b integer DEFAULT 1) RETURNS integer LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS 'SELECT a + b';
CREATE FUNCTION plus(VARIADIC words text[]) RETURNS text LANGUAGE sql RETURN array_to_string(words, '+'::text);
CREATE FUNCTION sales.names(wanted mood DEFAULT 'glad') RETURNS TABLE (id integer, "Name" text) LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path = public, sales COST 5 ROWS 10 AS $$
BEGIN
    RETURN QUERY SELECT c.id, c.name FROM customers c WHERE feeling = wanted;
END $$;
CREATE FUNCTION everyone() RETURNS SETOF customers LANGUAGE sql STABLE AS 'SELECT * FROM customers';
CREATE FUNCTION heads() RETURNS bigint LANGUAGE sql BEGIN ATOMIC SELECT count(*) FROM customers; END;
CREATE FUNCTION halves(whole anyelement, OUT low anyelement, OUT high anyelement) LANGUAGE sql AS 'SELECT whole / 2, whole - whole / 2';
CREATE PROCEDURE sales.bump(INOUT n integer, step integer) LANGUAGE plpgsql AS $$BEGIN n := n + step; END$$;
CREATE TABLE counted (n integer DEFAULT plus(1) CHECK (plus(n, 2) > 0));
CREATE VIEW called AS SELECT plus(id), name FROM everyone();
COMMENT ON FUNCTION plus(integer, integer) IS 'A function';
COMMENT ON PROCEDURE sales.bump IS 'A procedure';
COMMENT ON SCHEMA sales IS 'What was sold';
COMMENT ON TABLE customers IS 'It''s who buys';
COMMENT ON COLUMN customers.name IS 'In full';
COMMENT ON VIEW glad IS 'A view';
COMMENT ON COLUMN glad.id IS 'Of a view';
COMMENT ON INDEX sales.one_code IS 'An index';
COMMENT ON SEQUENCE tickets IS 'A sequence';
COMMENT ON TYPE mood IS 'An enum';
COMMENT ON DOMAIN sales.price IS 'A domain';
COMMENT ON CONSTRAINT price_check ON DOMAIN sales.price IS 'Of a domain';
COMMENT ON CONSTRAINT positive ON sales.orders IS 'A check';
COMMENT ON CONSTRAINT orders_pkey ON sales.orders IS 'A key';
COMMENT ON CONSTRAINT orders_customer_fkey ON sales.orders IS 'A foreign key';
