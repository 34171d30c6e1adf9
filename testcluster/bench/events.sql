-- DuckDB makes the table of events from this, with 10 million rows for each unit of the scale factor.
-- u(i, n) is the n-th uniform number of row i, and a power of it makes a few values common and most rare.
CREATE TEMP MACRO u(i, n) AS (hash(i * 64 + n) >> 11) / 9007199254740992.0;
CREATE TEMP MACRO pick(i, n, size, power) AS floor(pow(u(i, n), power) * size)::BIGINT;
CREATE TEMP MACRO word(k) AS ['amber', 'bridge', 'candle', 'delta', 'engine', 'forest', 'garden', 'harbor', 'island', 'jungle', 'kettle', 'lantern', 'meadow',
  'needle', 'orchid', 'pepper', 'quartz', 'river', 'saddle', 'timber', 'umbrella', 'valley', 'walnut', 'yonder', 'zephyr', 'café', 'über', 'погода'][1 + (hash(k) % 28)::INT];
CREATE TEMP MACRO address(page) AS CASE WHEN page % 3 = 0 THEN 'http://' ELSE 'https://www.' END || word(page % 997) || (page % 997) || '.example/'
  || word(page + 1) || '/' || word(page + 2) || '-' || word(page + 3) || CASE WHEN page % 4 = 0 THEN '.html' ELSE '?id=' || page END;

CREATE TABLE events AS
WITH size AS (SELECT (SCALE * 10000000)::BIGINT AS n),
drawn AS (
  SELECT i, TIMESTAMP '2026-03-01' + to_seconds(i * 2678400 // n + pick(i, 0, 600, 1)) AS moment, pick(i, 1, n // 5, 2) AS person,
    pick(i, 2, n // 3, 4) AS page, pick(i, 3, n // 4, 5) AS source, pick(i, 4, n // 10, 3) AS phrase
  FROM size, range(0, (SCALE * 10000000)::BIGINT) AS r(i))
SELECT (hash(i) >> 1)::BIGINT AS event_id, moment AS event_time, moment::DATE AS event_date,
  (hash(person + 7) >> 1)::BIGINT AS user_id, (hash(person + 9) % 2000000000)::INT AS client_ip, (page % 997)::INT AS site_id,
  pick(person, 5, 4000, 4)::INT AS region_id, pick(person, 6, 90, 3)::SMALLINT AS os_id, pick(person, 7, 60, 4)::SMALLINT AS browser_id,
  [1920, 1366, 1536, 390, 1440, 2560, 412, 1280][1 + pick(person, 8, 8, 2)]::SMALLINT AS screen_width,
  CASE WHEN u(person, 9) < 0.9 THEN '' ELSE word(pick(person, 10, 28, 2)) || ' ' || pick(person, 11, 6, 1) END AS phone_model,
  ['US', 'DE', 'IN', 'BR', 'JP', 'FR', 'NG', 'ID', 'MX', 'PL', 'KR', 'EG'][1 + pick(person, 12, 12, 2)] AS country,
  address(page) AS url, CASE WHEN u(i, 13) < 0.2 THEN '' ELSE address(source + 11) END AS referer,
  upper(word(page + 2)) || ' and ' || word(page + 3) || ': ' || word(page + 4) || ' ' || word(page + 5) || ' | ' || word(page % 997) AS title,
  CASE WHEN u(i, 14) < 0.86 THEN '' ELSE word(phrase) || ' ' || word(phrase + 1) || ' ' || word(phrase + 2) || ' ' || (phrase % 50) END AS search_phrase,
  CASE WHEN u(i, 14) < 0.86 THEN 0 ELSE 1 + pick(i, 15, 40, 5) END::SMALLINT AS engine_id,
  CASE WHEN u(i, 16) < 0.99 THEN 0 ELSE 1 + pick(i, 17, 18, 2) END::SMALLINT AS campaign_id,
  u(i, 18) < 0.07 AS is_refresh, u(i, 19) < 0.03 AS is_download, [200, 304, 404, 301, 500][1 + pick(i, 20, 5, 6)]::SMALLINT AS status,
  pick(i, 21, 60000, 4)::INT AS load_ms, CASE WHEN u(i, 22) < 0.98 THEN NULL ELSE (pick(i, 23, 50000, 2) / 100.0)::DECIMAL(10, 2) END AS revenue
FROM drawn;

DROP MACRO address; DROP MACRO word; DROP MACRO pick; DROP MACRO u
