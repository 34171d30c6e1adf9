-- Ordered-set, hypothetical-set and statistical aggregates.
CREATE TABLE m (id int, g int, x int, y numeric, s text, d interval);
INSERT INTO m SELECT i, i % 4, nullif(i * i % 17, 1), i * 7 % 11 / 2.0, nullif(chr(97 + i * i % 5), 'a'), i % 7 * interval '1 mon 5 hours' FROM generate_series(1, 60) i;
INSERT INTO m (id, g) VALUES (0, 9);
SELECT g, percentile_cont(0.3) WITHIN GROUP (ORDER BY x), percentile_disc(0.3) WITHIN GROUP (ORDER BY y DESC), mode() WITHIN GROUP (ORDER BY s),
    percentile_cont(0.55) WITHIN GROUP (ORDER BY d), percentile_disc(g / 10.0) WITHIN GROUP (ORDER BY s) FILTER (WHERE id > 20) FROM m GROUP BY g;
SELECT percentile_cont('{{0,1},{NULL,0.77}}'::float8[]) WITHIN GROUP (ORDER BY y), percentile_disc(ARRAY[0.5, 0, 1]) WITHIN GROUP (ORDER BY s),
    percentile_cont(ARRAY[0.1]) WITHIN GROUP (ORDER BY d), percentile_disc('{}'::float8[]) WITHIN GROUP (ORDER BY x), mode() WITHIN GROUP (ORDER BY x DESC) FROM m;
SELECT percentile_cont(NULL::float8) WITHIN GROUP (ORDER BY x), percentile_disc(0.5) WITHIN GROUP (ORDER BY 7), mode() WITHIN GROUP (ORDER BY ARRAY[g]) FROM m;
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY x), mode() WITHIN GROUP (ORDER BY s), rank(1) WITHIN GROUP (ORDER BY x), dense_rank(1) WITHIN GROUP (ORDER BY x),
    percent_rank(1) WITHIN GROUP (ORDER BY x), cume_dist(1) WITHIN GROUP (ORDER BY x), regr_count(x, y), corr(x, y), bit_or(x) FROM m WHERE id < 0;
SELECT g, s, percentile_disc(0.5) WITHIN GROUP (ORDER BY x), rank(5) WITHIN GROUP (ORDER BY x), dense_rank(9) WITHIN GROUP (ORDER BY x) FROM m GROUP BY ROLLUP (g, s);
SELECT g, (SELECT percentile_cont(o.g / 9.0) WITHIN GROUP (ORDER BY i.x) FROM m i WHERE i.g = o.g) FROM m o WHERE id < 5;
SELECT id, (SELECT rank(o.x) WITHIN GROUP (ORDER BY i.x) FROM m i WHERE i.g = o.id) FROM m o WHERE id < 6;
SELECT g, rank(8, 'b') WITHIN GROUP (ORDER BY x, s DESC), dense_rank(g * 2.5, NULL) WITHIN GROUP (ORDER BY x DESC NULLS LAST, s),
    percent_rank(NULL) WITHIN GROUP (ORDER BY s), cume_dist('b') WITHIN GROUP (ORDER BY s NULLS FIRST) FILTER (WHERE id > 9) FROM m GROUP BY g;
SELECT dense_rank(NULL) WITHIN GROUP (ORDER BY x), dense_rank('c', 3) WITHIN GROUP (ORDER BY s DESC, y) FROM m;
SELECT dense_rank('c') WITHIN GROUP (ORDER BY s NULLS FIRST) FROM m;
SELECT percentile_cont(1.1) WITHIN GROUP (ORDER BY x) FROM m;
SELECT percentile_cont(y) WITHIN GROUP (ORDER BY x) FROM m;
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY s) FROM m;
SELECT percentile_cont(0.5, x) FROM m;
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY x) OVER () FROM m;
SELECT percentile_cont() WITHIN GROUP (ORDER BY x, y) FROM m;
SELECT percentile_cont(avg(y)) WITHIN GROUP (ORDER BY x) FROM m;
SELECT sum() WITHIN GROUP (ORDER BY x) FROM m;
SELECT rank(1, 2) WITHIN GROUP (ORDER BY x) FROM m;
SELECT rank(true) WITHIN GROUP (ORDER BY x) FROM m;
SELECT rank(x) WITHIN GROUP (ORDER BY x) FROM m;

SELECT g, regr_count(y, x), corr(y, x)::real, covar_pop(y, x)::real, covar_samp(y, x)::real, regr_slope(y, x)::real, regr_intercept(y, x)::real, regr_r2(y, x)::real,
    regr_avgx(y, x)::real, regr_avgy(y, x)::real, regr_sxx(y, x)::real, regr_syy(y, x)::real, regr_sxy(y, x)::real FROM m GROUP BY g;
SELECT corr(y, x ORDER BY id), regr_intercept(y, x ORDER BY id), regr_r2(1, x), regr_slope(y, 1), corr(DISTINCT x, g)::real FROM m;
SELECT covar_pop(a, b), covar_samp(a, b), regr_sxx(a, b), regr_syy(a, b) FROM (VALUES (1::float8, 'inf'::float8)) v(a, b);
SELECT regr_sxx(1, a) FROM (VALUES (1e300::float8), (-1e300)) v(a);
SELECT g, bit_and(x::int2 | 2::int2), bit_or(-x), bit_xor(x::int8), any_value(g), any_value(s ORDER BY id DESC), stddev(x), stddev_pop(y), stddev(x / 1000.0), stddev(id::int8 << 40) FROM m GROUP BY g;
SELECT id, bit_xor(x) OVER w, regr_count(x, y) OVER w, covar_samp(x, y) OVER w, any_value(s) OVER w FROM m WHERE id < 8 WINDOW w AS (ORDER BY id ROWS 2 PRECEDING);
