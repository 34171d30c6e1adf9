-- Trap: turning a correlated aggregate into a join loses or misvalues outer rows that have no match.
CREATE TABLE shelf (id int, claimed int) DISTRIBUTED BY (id);
CREATE TABLE book (id int, shelf_id int, pages int) DISTRIBUTED BY (id);
INSERT INTO shelf SELECT g, g % 3 FROM generate_series(1, 30) g;
INSERT INTO shelf VALUES (NULL, 0), (30, 0);
INSERT INTO book SELECT g, g % 24 + 1, nullif(g % 7, 0) * 10 FROM generate_series(1, 40) g;
ANALYZE shelf;
ANALYZE book;
SELECT 'equals count', id FROM shelf s WHERE claimed = (SELECT count(*) FROM book b WHERE b.shelf_id = s.id) ORDER BY id;
SELECT 'in count', count(*), sum(id) FROM shelf s WHERE claimed IN (SELECT count(*) FROM book b WHERE b.shelf_id = s.id);
SELECT 'count in expression', count(*) FROM shelf s WHERE (SELECT count(pages) + 5 FROM book b WHERE b.shelf_id = s.id) = 5;
SELECT 'coalesced sum', count(*) FROM shelf s WHERE (SELECT coalesce(sum(pages), -1) FROM book b WHERE b.shelf_id = s.id) < 0;
SELECT 'exists over aggregate', count(*) FROM shelf s WHERE EXISTS (SELECT max(pages) FROM book b WHERE b.shelf_id = s.id);
SELECT 'zero or null', id,
       (SELECT count(*) FROM book b WHERE b.shelf_id = s.id),
       (SELECT count(*) FROM book b WHERE b.shelf_id = s.id GROUP BY b.shelf_id),
       (SELECT count(*) FROM book b WHERE b.shelf_id = s.id HAVING count(*) < 2)
FROM shelf s WHERE id IN (1, 2, 25, 30) OR id IS NULL ORDER BY id;
SELECT 'inequality', count(*), sum(id) FROM shelf s WHERE (SELECT count(*) FROM book b WHERE b.shelf_id > s.id) = 0;
SELECT 'lateral', x.n, count(*) FROM shelf s, LATERAL (SELECT count(*) AS n FROM book b WHERE b.shelf_id = s.id) x GROUP BY x.n ORDER BY x.n;
