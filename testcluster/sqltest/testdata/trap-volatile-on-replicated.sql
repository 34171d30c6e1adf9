-- Trap: a volatile expression evaluated on each copy of a replicated input makes the copies disagree.
CREATE TABLE seed (k int) DISTRIBUTED REPLICATED;
CREATE TABLE token (k int, serial_no bigserial, r float8 DEFAULT random()) DISTRIBUTED REPLICATED;
CREATE TABLE probe (id int, k int) DISTRIBUTED BY (id);
CREATE TABLE drawn (k int) DISTRIBUTED REPLICATED;
INSERT INTO seed SELECT g FROM generate_series(0, 19) g;
INSERT INTO probe SELECT g, g % 20 FROM generate_series(1, 800) g;
ANALYZE seed;
ANALYZE probe;
INSERT INTO token (k) SELECT k FROM seed WHERE k < 10;
INSERT INTO token (k) SELECT g FROM generate_series(10, 17) g;
INSERT INTO token (k) VALUES (18), (19);
SELECT 'defaults', count(*), count(DISTINCT t.serial_no), count(DISTINCT t.r) FROM probe p JOIN token t ON t.k = p.k;
SELECT 'subquery column', count(*), count(DISTINCT s.r) FROM probe p JOIN (SELECT k, random() AS r FROM seed OFFSET 0) s ON s.k = p.k;
WITH s AS MATERIALIZED (SELECT g AS k, random() AS r FROM generate_series(0, 19) g)
SELECT 'series column', count(*), count(DISTINCT s.r) FROM probe p JOIN s ON s.k = p.k;
WITH s AS MATERIALIZED (SELECT k FROM seed WHERE random() < 0.5)
SELECT 'filter keeps whole groups', count(*) FROM (SELECT p.k FROM probe p JOIN s ON s.k = p.k GROUP BY p.k HAVING count(*) <> 40) x;
SELECT 'scalar subquery runs once', count(DISTINCT r) FROM (SELECT (SELECT random()) AS r FROM probe) x;
INSERT INTO drawn SELECT k FROM seed ORDER BY random() LIMIT 10;
SELECT 'stored sample', count(*) FROM (SELECT p.k FROM probe p JOIN drawn d ON d.k = p.k GROUP BY p.k HAVING count(*) <> 40) x;
ALTER TABLE seed ADD COLUMN noise float8 DEFAULT random();
SELECT 'added column', count(*), count(DISTINCT s.noise) FROM probe p JOIN seed s ON s.k = p.k;
