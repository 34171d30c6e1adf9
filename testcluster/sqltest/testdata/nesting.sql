-- Each level uses the one below it twice, so copying it would take 2^30 steps.
CREATE TABLE s AS SELECT g AS id, g % 3 AS k FROM generate_series(1, 5) g DISTRIBUTED BY (id);
SELECT id, nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(nullif(id,
  (SELECT min(id) + 2 FROM s)),
  (SELECT min(id) + 3 FROM s)),
  (SELECT min(id) + 4 FROM s)),
  (SELECT min(id) + 5 FROM s)),
  (SELECT min(id) + 6 FROM s)),
  (SELECT min(id) + 7 FROM s)),
  (SELECT min(id) + 8 FROM s)),
  (SELECT min(id) + 9 FROM s)),
  (SELECT min(id) + 10 FROM s)),
  (SELECT min(id) + 11 FROM s)),
  (SELECT min(id) + 12 FROM s)),
  (SELECT min(id) + 13 FROM s)),
  (SELECT min(id) + 14 FROM s)),
  (SELECT min(id) + 15 FROM s)),
  (SELECT min(id) + 16 FROM s)),
  (SELECT min(id) + 17 FROM s)),
  (SELECT min(id) + 18 FROM s)),
  (SELECT min(id) + 19 FROM s)),
  (SELECT min(id) + 20 FROM s)),
  (SELECT min(id) + 21 FROM s)),
  (SELECT min(id) + 22 FROM s)),
  (SELECT min(id) + 23 FROM s)),
  (SELECT min(id) + 24 FROM s)),
  (SELECT min(id) + 25 FROM s)),
  (SELECT min(id) + 26 FROM s)),
  (SELECT min(id) + 27 FROM s)),
  (SELECT min(id) + 28 FROM s)),
  (SELECT min(id) + 29 FROM s)),
  (SELECT min(id) + 30 FROM s)),
  (SELECT min(id) + 31 FROM s)) FROM s;
SELECT id, CASE CASE CASE CASE CASE CASE CASE CASE CASE CASE CASE CASE CASE CASE CASE CASE CASE CASE CASE CASE CASE CASE CASE CASE CASE CASE CASE CASE CASE CASE (SELECT max(id) FROM s x WHERE x.k = s.k)
  WHEN 3 THEN 4 WHEN 4 THEN 5 ELSE 3 END
  WHEN 3 THEN 4 WHEN 4 THEN 5 ELSE 3 END
  WHEN 3 THEN 4 WHEN 4 THEN 5 ELSE 3 END
  WHEN 3 THEN 4 WHEN 4 THEN 5 ELSE 3 END
  WHEN 3 THEN 4 WHEN 4 THEN 5 ELSE 3 END
  WHEN 3 THEN 4 WHEN 4 THEN 5 ELSE 3 END
  WHEN 3 THEN 4 WHEN 4 THEN 5 ELSE 3 END
  WHEN 3 THEN 4 WHEN 4 THEN 5 ELSE 3 END
  WHEN 3 THEN 4 WHEN 4 THEN 5 ELSE 3 END
  WHEN 3 THEN 4 WHEN 4 THEN 5 ELSE 3 END
  WHEN 3 THEN 4 WHEN 4 THEN 5 ELSE 3 END
  WHEN 3 THEN 4 WHEN 4 THEN 5 ELSE 3 END
  WHEN 3 THEN 4 WHEN 4 THEN 5 ELSE 3 END
  WHEN 3 THEN 4 WHEN 4 THEN 5 ELSE 3 END
  WHEN 3 THEN 4 WHEN 4 THEN 5 ELSE 3 END
  WHEN 3 THEN 4 WHEN 4 THEN 5 ELSE 3 END
  WHEN 3 THEN 4 WHEN 4 THEN 5 ELSE 3 END
  WHEN 3 THEN 4 WHEN 4 THEN 5 ELSE 3 END
  WHEN 3 THEN 4 WHEN 4 THEN 5 ELSE 3 END
  WHEN 3 THEN 4 WHEN 4 THEN 5 ELSE 3 END
  WHEN 3 THEN 4 WHEN 4 THEN 5 ELSE 3 END
  WHEN 3 THEN 4 WHEN 4 THEN 5 ELSE 3 END
  WHEN 3 THEN 4 WHEN 4 THEN 5 ELSE 3 END
  WHEN 3 THEN 4 WHEN 4 THEN 5 ELSE 3 END
  WHEN 3 THEN 4 WHEN 4 THEN 5 ELSE 3 END
  WHEN 3 THEN 4 WHEN 4 THEN 5 ELSE 3 END
  WHEN 3 THEN 4 WHEN 4 THEN 5 ELSE 3 END
  WHEN 3 THEN 4 WHEN 4 THEN 5 ELSE 3 END
  WHEN 3 THEN 4 WHEN 4 THEN 5 ELSE 3 END
  WHEN 3 THEN 4 WHEN 4 THEN 5 ELSE 3 END FROM s;
