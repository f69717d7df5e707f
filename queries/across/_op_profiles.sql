-- title: For each run, a few figures that sum up each op over all steps

WITH totals AS (
    SELECT run_id, k.op_type, k.op_name, t.* EXCLUDE (run_id, site_id), k.op_id
    FROM (
        SELECT run_id, site_id, max(greatest(-min_value, max_value)) AS magnitude,
               bool_or(has_nonfinite) AS is_bad, sum(zero_count::DOUBLE) AS zeros,
               sum(element_count::DOUBLE) AS elements
        FROM internal.traces GROUP BY run_id, site_id
    ) AS t JOIN internal.site_links AS k USING (run_id, site_id)
    UNION ALL BY NAME
    SELECT run_id, k.op_id, o.op_type, concat(o.op_type, ' ', o.code) AS op_name,
           max(greatest(-t.min_value, t.max_value)) AS magnitude, bool_or(t.has_nonfinite) AS is_bad,
           sum(t.zero_count::DOUBLE) AS zeros, sum(t.element_count::DOUBLE) AS elements
    FROM internal.outputs AS t
    JOIN internal.execution_links AS k USING (run_id, execution_id)
    JOIN internal.op_links AS o USING (run_id, op_id)
    WHERE o.graph_id IS NULL
    GROUP BY run_id, k.op_id, o.op_type, o.code
)
SELECT run_id, hash(op_type, op_name) AS op, min(op_id) AS op_id,
       if(max(magnitude) IS NULL, NULL, log10(greatest(max(magnitude), 1e-12))) AS decades,
       bool_or(is_bad)::INTEGER AS is_bad, sum(zeros) / nullif(sum(elements), 0) AS zero_share
FROM totals WHERE NOT internal.is_constant_op(op_type)
GROUP BY run_id, op;
