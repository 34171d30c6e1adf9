-- Trap: moving or simplifying a condition across an outer join changes which rows are padded with NULLs.
CREATE TABLE member (id int NOT NULL, active boolean) DISTRIBUTED BY (id);
CREATE TABLE loan (member_id int NOT NULL, days int NOT NULL) DISTRIBUTED BY (member_id);
CREATE TABLE fine (id int, member_id int) DISTRIBUTED BY (id);
INSERT INTO member SELECT g, CASE g % 3 WHEN 0 THEN true WHEN 1 THEN false END FROM generate_series(1, 48) g;
INSERT INTO loan SELECT g, g % 4 FROM generate_series(1, 30) g;
INSERT INTO fine SELECT g, g + 10 FROM generate_series(1, 30) g;
ANALYZE member;
ANALYZE loan;
ANALYZE fine;
SELECT 'on clause names outer side', count(*), count(l.days) FROM member m LEFT JOIN loan l ON l.member_id = m.id AND m.active;
SELECT 'same on clause twice', count(*), sum(m.id) FROM member m LEFT JOIN loan l ON m.active LEFT JOIN fine f ON m.active WHERE f.id IS NULL;
SELECT 'not null column is null', count(*) FROM member m LEFT JOIN loan l ON l.member_id = m.id WHERE l.days IS NULL;
SELECT 'self comparison', count(*) FROM member m LEFT JOIN loan l ON l.member_id = m.id WHERE l.days = l.days;
SELECT 'distinct from', count(*) FROM member m LEFT JOIN loan l ON l.member_id = m.id WHERE l.days IS DISTINCT FROM 1;
SELECT 'coalesce', count(*) FROM member m LEFT JOIN loan l ON l.member_id = m.id WHERE coalesce(l.days, 0) = 0;
SELECT 'or', count(*) FROM member m LEFT JOIN loan l ON l.member_id = m.id WHERE l.days = 2 OR m.active;
SELECT 'constant from inner side', count(*), count(l.one), count(l.d) FROM member m LEFT JOIN (SELECT member_id, 1 AS one, coalesce(days, 9) AS d FROM loan) l ON l.member_id = m.id;
SELECT 'no reordering', count(*), count(f.id) FROM member m LEFT JOIN loan l ON l.member_id = m.id LEFT JOIN fine f ON f.member_id = coalesce(l.member_id, 11);
