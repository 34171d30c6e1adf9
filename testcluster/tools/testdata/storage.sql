-- What PostgreSQL lacks, and roles, which a database's dump only refers to.
CREATE ROLE keeper;
CREATE ROLE reader;
CREATE SCHEMA stored AUTHORIZATION keeper;
CREATE TABLE stored.columns (a int, "B, b" text ENCODING (compresstype=zlib, compresslevel=2), c int REFERENCES customers NOT ENFORCED)
    WITH (appendonly=true, orientation=column, compresstype=zstd, compresslevel=3) DISTRIBUTED BY ("B, b", a);
CREATE TABLE stored.anywhere (a int, b int) DISTRIBUTED RANDOMLY;
CREATE TABLE stored.everywhere (a int, b int) USING pax DISTRIBUTED REPLICATED;
INSERT INTO stored.columns SELECT n, 'x' || n, n FROM generate_series(1, 50) n;
INSERT INTO stored.everywhere VALUES (1, 2);
ALTER TABLE stored.everywhere OWNER TO keeper;
GRANT SELECT ON stored.everywhere TO reader WITH GRANT OPTION;
GRANT UPDATE (a) ON stored.anywhere TO reader;
GRANT USAGE ON SCHEMA stored TO reader;
GRANT USAGE ON SEQUENCE tickets TO reader;
REVOKE USAGE ON TYPE mood FROM PUBLIC;
ALTER DEFAULT PRIVILEGES FOR ROLE keeper IN SCHEMA stored GRANT SELECT ON TABLES TO reader;
CREATE INDEX few ON stored.columns USING bitmap (a, c);
CREATE INDEX equal ON stored.columns USING hash ("B, b");
CREATE INDEX ranges ON stored.columns USING brin (a) WITH (pages_per_range = 16);
CREATE SCHEMA parted;
CREATE TABLE parted.sale (id int, day date, kind text CHECK (kind <> ''), shop int REFERENCES customers NOT ENFORCED, PRIMARY KEY (id, day, kind))
    WITH (appendonly=true, orientation=column, compresstype=zstd) DISTRIBUTED BY (id)
    PARTITION BY RANGE (day) SUBPARTITION BY LIST (kind) SUBPARTITION TEMPLATE (VALUES ('it''s', 'b'), DEFAULT SUBPARTITION other)
    (START ('2024-01-01') END ('2024-03-01') EVERY (interval '1 month'), DEFAULT PARTITION rest);
CREATE INDEX by_shop ON parted.sale (shop DESC) WHERE kind = 'b';
ALTER INDEX parted.sale_1_prt_2_shop_idx RENAME TO a_name_of_its_own;
ALTER TABLE parted.sale ADD CHECK (shop < 20) NOT VALID;
INSERT INTO parted.sale SELECT n, date '2024-01-01' + 5 * n, chr(97 + n % 3), n FROM generate_series(1, 19) n;
CREATE TABLE parted.spread (n int, t text) PARTITION BY HASH ((n / 2), lower(t)) DISTRIBUTED RANDOMLY;
CREATE TABLE parted.all_of_it PARTITION OF parted.spread FOR VALUES WITH (MODULUS 1, REMAINDER 0);
