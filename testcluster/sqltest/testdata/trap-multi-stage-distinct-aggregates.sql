-- Trap: splitting DISTINCT aggregates into stages double-counts values, loses FILTER clauses or distorts plain aggregates beside them.
CREATE TABLE trip (id int, depot int, driver int, route int, fare numeric) DISTRIBUTED BY (id);
INSERT INTO trip SELECT g, nullif(g % 4, 3), nullif(g % 11, 0), g % 7, (g % 6) * 1.5 FROM generate_series(1, 200) g;
INSERT INTO trip VALUES (201, 9, NULL, NULL, NULL), (1, 1, 1, 1, 1.50);
ANALYZE trip;
SELECT 'one', count(DISTINCT driver), sum(DISTINCT driver) FROM trip;
SELECT 'key and non-key', count(DISTINCT id), count(DISTINCT route), count(DISTINCT id % 10) FROM trip;
SELECT 'with plain', count(DISTINCT driver), count(DISTINCT fare), count(*), sum(route), round(avg(fare), 4) FROM trip;
SELECT 'filter on other column', count(DISTINCT driver) FILTER (WHERE route = 2 AND id < 40), sum(DISTINCT route) FILTER (WHERE driver = 5 AND id < 50) FROM trip;
SELECT 'same argument, two filters', count(DISTINCT driver) FILTER (WHERE id < 5), count(DISTINCT driver) FILTER (WHERE id > 194), count(DISTINCT driver) FROM trip;
SELECT 'grouped', depot, count(DISTINCT driver), count(DISTINCT route), count(DISTINCT depot), count(*) FROM trip GROUP BY depot ORDER BY depot;
SELECT 'group with nothing passing', depot, count(DISTINCT driver) FILTER (WHERE id = 2), sum(DISTINCT route) FILTER (WHERE id = 4) FROM trip GROUP BY depot ORDER BY depot;
SELECT 'having', depot FROM trip GROUP BY depot HAVING count(DISTINCT driver) = 10 AND count(*) > 50 ORDER BY depot;
SELECT 'empty', count(DISTINCT driver), sum(DISTINCT route), count(*) FROM trip WHERE fare < 0;
