-- title: For each run, a few figures that sum up each op over all steps

WITH totals AS (
    SELECT run_id, op_id, max(greatest(-min_value, max_value)) AS magnitude,
           bool_or(has_nonfinite) AS is_bad, sum(zero_count::DOUBLE) AS zeros,
           sum(element_count::DOUBLE) AS elements
    FROM internal.op_tensors GROUP BY run_id, op_id
)
SELECT run_id, hash(op_type, if(kind = 'eager', concat(op_type, ' ', code), op_name)) AS op,
       min(op_id) AS op_id,
       if(max(magnitude) IS NULL, NULL, log10(greatest(max(magnitude), 1e-12))) AS decades,
       bool_or(is_bad)::INTEGER AS is_bad, sum(zeros) / nullif(sum(elements), 0) AS zero_share
FROM totals JOIN internal.op_links USING (run_id, op_id)
WHERE NOT internal.is_constant_op(op_type) AND (kind <> 'eager' OR graph_id IS NULL)
GROUP BY run_id, op;
