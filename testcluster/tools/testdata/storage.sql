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
