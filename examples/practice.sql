-- Click "Investigate" above a statement. These need no tables, so they run on any PostgreSQL.

-- Nearly no work per row, so under EXPLAIN ANALYZE much of its time goes on reading the clock.
-- Try "pgplumb: Investigate EXPLAIN ANALYZE Overhead" on it.
SELECT count(*) FROM generate_series(1, 10000);

-- Many cheap rows beside a few costly ones. Timing each row inflates the first half.
SELECT count(*) FROM generate_series(1, 60000) AS cheap
UNION ALL
SELECT count(*) FROM generate_series(1, 1500) AS costly WHERE md5(repeat(costly::text, 500)) < '8';

-- A sort that outgrows work_mem and spills to disk.
SELECT md5(id::text) AS token FROM generate_series(1, 200000) AS id ORDER BY token OFFSET 199990;
