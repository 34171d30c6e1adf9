CREATE TABLE t (id int NOT NULL, s text DEFAULT 'default', n numeric(5, 2), d date) DISTRIBUTED BY (s);
COPY t FROM STDIN;
1	tab\there	1.005	2030-01-31
2	\N	\N	\N
3		-0	infinity
\.
COPY t FROM STDIN (FORMAT csv, HEADER);
id,s,n,d
4,"two
lines, ""quoted""",4,
5,"",,2030-02-01
\.
COPY t (d, id) FROM STDIN (DELIMITER '|', NULL 'none');
none|6
\.
-- A bad line loads nothing.
COPY t (id) FROM STDIN;
7
x
\.
COPY t (id) FROM STDIN;
7
\N
\.
COPY t (id, n) FROM STDIN;
7
\.
COPY t (id, n) FROM STDIN;
7	1000
\.
COPY t (nothing) FROM STDIN;
\.
COPY (SELECT * FROM t ORDER BY id) TO STDOUT;
COPY (SELECT * FROM t ORDER BY id) TO STDOUT (FORMAT csv, HEADER);
SELECT id FROM t WHERE s = 'default';
CREATE TABLE r (id int) DISTRIBUTED REPLICATED;
COPY r FROM STDIN;
4
\.
COPY r TO STDOUT;
SELECT count(*) FROM t, r;
