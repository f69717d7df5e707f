-- title: The same output of the same op as a tensor, at each time it ran, thinned for a plot
-- use: To plot one tensor over the steps, or over the iterations of its own step.
-- like: heat_map
-- param: one_step BOOLEAN = false | Only the iterations of the tensor's step.
-- param: points INTEGER = 120 | Most rows to return. Beyond that, neighbours share a row.
-- column: step | The step of the row's first tensor.
-- column: iteration | Its iteration.
-- column: mean | The mean of their means.
-- column: element_count | Their elements together, as are the counts that follow.
-- column: tensor_id | The first non-finite one of them, or else the first.
-- column: is_chosen | Whether the tensor asked for is one of them.

WITH chosen AS MATERIALIZED (
    SELECT t.op_id, t.output_slot, t.device_name, t.function_name, t.step
    FROM internal.tensors_of($run) AS t
    WHERE t.tensor_id = $tensor_id
),
series AS (
    SELECT t.*, row_number() OVER in_order AS turn, ntile($points) OVER in_order AS point
    FROM internal.tensors_of($run) AS t
    JOIN chosen AS c
        ON t.op_id = c.op_id AND t.output_slot IS NOT DISTINCT FROM c.output_slot
        AND t.device_name IS NOT DISTINCT FROM c.device_name
        AND t.function_name IS NOT DISTINCT FROM c.function_name
    WHERE NOT $one_step OR t.step = c.step
    WINDOW in_order AS (ORDER BY t.step, t.iteration, t.tensor_id)
)
SELECT min(s.step) AS step, arg_min(s.iteration, s.turn) AS iteration, max(s.step) AS last_step,
       count(*) AS tensor_count, count(s.has_nonfinite) AS checked_count,
       count(*) FILTER (s.has_nonfinite) AS nonfinite_count,
       sum((s.nan_count > 0)::INTEGER)::BIGINT AS nan_tensor_count,
       min(s.min_value) AS min_value, max(s.max_value) AS max_value, avg(s.mean) AS mean,
       sum(s.element_count)::BIGINT AS element_count, sum(s.nan_count)::BIGINT AS nan_count,
       sum(s.pos_inf_count)::BIGINT AS pos_inf_count, sum(s.neg_inf_count)::BIGINT AS neg_inf_count,
       sum(s.neg_count)::BIGINT AS neg_count, sum(s.zero_count)::BIGINT AS zero_count,
       sum(s.pos_count)::BIGINT AS pos_count,
       coalesce(arg_min(s.tensor_id, s.turn) FILTER (s.has_nonfinite), arg_min(s.tensor_id, s.turn))
           AS tensor_id,
       bool_or(s.tensor_id = $tensor_id) AS is_chosen
FROM series AS s
GROUP BY s.point
ORDER BY s.point;
