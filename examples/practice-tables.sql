-- The table that practice.sql reads.
CREATE TABLE orders AS
SELECT id, id % 50000 AS customer_id, timestamptz '2025-01-01' + id * interval '1 min' AS placed_at,
       id % 977 AS total, CASE WHEN id % 23 = 0 THEN now() END AS deleted_at
FROM generate_series(1, 500000) AS id;
ALTER TABLE orders ADD PRIMARY KEY (id);
ANALYZE orders;
