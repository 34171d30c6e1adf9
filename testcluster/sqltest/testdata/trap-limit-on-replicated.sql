-- Trap: LIMIT, row numbering and order-sensitive aggregates over a replicated input may pick different rows on each copy.
CREATE TABLE feed (k int) DISTRIBUTED BY (k);
CREATE TABLE menu (k int, course int) DISTRIBUTED REPLICATED;
CREATE TABLE diner (id int, k int) DISTRIBUTED BY (id);
CREATE TABLE pick (k int) DISTRIBUTED REPLICATED;
CREATE TABLE bill (k int) DISTRIBUTED BY (k);
INSERT INTO feed SELECT g FROM generate_series(0, 39) g;
INSERT INTO menu SELECT k, k % 2 FROM feed;
INSERT INTO diner SELECT g, g % 40 FROM generate_series(1, 1200) g;
ANALYZE menu;
ANALYZE diner;
SELECT 'unordered limit', count(*), count(DISTINCT m.k) FROM diner d JOIN (SELECT k FROM menu LIMIT 7) m ON m.k = d.k;
SELECT 'limit inside ties', count(*), count(DISTINCT m.k) FROM diner d JOIN (SELECT k FROM menu ORDER BY course LIMIT 5 OFFSET 3) m ON m.k = d.k;
SELECT 'scalar limit', count(*), count(DISTINCT k) FROM diner WHERE k = (SELECT k FROM menu LIMIT 1);
SELECT 'distinct on', count(*), count(DISTINCT m.k) FROM diner d JOIN (SELECT DISTINCT ON (course) k FROM menu ORDER BY course) m ON m.k = d.k;
INSERT INTO pick SELECT k FROM menu LIMIT 9;
SELECT 'into replicated', count(*), count(DISTINCT p.k) FROM diner d JOIN pick p ON p.k = d.k;
INSERT INTO bill SELECT k FROM menu LIMIT 11;
SELECT 'into hashed', count(*), count(DISTINCT k) FROM bill;
