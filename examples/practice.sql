-- Click "Investigate" above a statement. `npm start` has made the table of practice-tables.sql.

-- Nearly no work per row, so under EXPLAIN ANALYZE much of its time goes on reading the clock.
-- Try "pgplumb: Investigate EXPLAIN ANALYZE Overhead" on it.
SELECT count(*) FROM generate_series(1, 10000);

-- One customer's latest orders, from a table that has no index for them.
SELECT id, placed_at, total
FROM orders
WHERE customer_id = 4711 AND deleted_at IS NULL
ORDER BY placed_at DESC
LIMIT 10;

-- Many cheap rows beside a few costly ones. Timing each row inflates the first half.
SELECT count(*) FROM generate_series(1, 60000) AS cheap
UNION ALL
SELECT count(*) FROM generate_series(1, 1500) AS costly WHERE md5(repeat(costly::text, 500)) < '8';

-- A sort that outgrows work_mem and spills to disk.
SELECT md5(id::text) AS token FROM generate_series(1, 200000) AS id ORDER BY token OFFSET 199990;
