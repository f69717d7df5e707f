-- title: How many of a run's tensors each node made; constants and integers aside

WITH counted AS (
    SELECT run_id, s.node_id, s.node_type, t.dtype, t.n
    FROM (
        SELECT run_id, site_id, any_value(dtype) AS dtype, count(*) AS n FROM internal.traces_of($run_ids)
        GROUP BY run_id, site_id
    ) AS t
    LEFT JOIN internal.node_sites($run_ids) AS s USING (run_id, site_id)
    JOIN internal.site_links AS k USING (run_id, site_id)
    WHERE s.node_id IS NOT NULL OR k.op_id IS NULL  -- The constants of gradients have no node.
    UNION ALL
    SELECT run_id, node_id, node_type, dtype, count(*) FROM internal.node_outputs($run_ids) GROUP BY ALL
), telling AS (
    SELECT * FROM counted WHERE internal.is_constant_op(node_type) IS NOT true
    -- The health modes record only floats. A program without any is judged by its integers.
    QUALIFY coalesce(internal.is_float(dtype), true)
        OR NOT bool_or(coalesce(internal.is_float(dtype), true)) OVER (PARTITION BY run_id)
)
SELECT run_id, node_id, sum(n) AS tensor_count, sum(sum(n)) OVER (PARTITION BY run_id) AS run_count
FROM telling GROUP BY run_id, node_id;
