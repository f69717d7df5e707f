-- title: Each layer's output, gradient and update, in each stretch of the traced steps
-- use: To see in which layer, and when, values grow, vanish or fail. A stretch has the worst of its steps.
-- like: heat_map
-- param: split VARCHAR = 'train' | train, evaluate, predict, or call for any other call.
-- param: layer_path VARCHAR = NULL | Only this layer.
-- param: first_step BIGINT = 0 | The first step to look at.
-- param: last_step BIGINT = NULL | The last.
-- param: stretches INTEGER = 60 | Most stretches. Beyond that, neighbouring steps share one.
-- column: layer_path | The layer, with those around it.
-- column: step | The first step of the stretch.
-- column: last_step | Its last.
-- column: output_size | The root mean square of the finite elements of its output.
-- column: gradient_norm | That of all its weights together, and those of the layers inside it.
-- column: update_ratio | The norm of their change, divided by their own.
-- column: tensor_id | The first non-finite output, or else the first.

WITH outputs AS (
    SELECT layer_path, step, count(*) AS tensor_count, count(has_nonfinite) AS checked_count,
           count(*) FILTER (has_nonfinite) AS nonfinite_count, sum((nan_count > 0)::INTEGER) AS nan_tensor_count,
           greatest(max(max_value), -min(min_value)) AS magnitude, max(pow(mean ** 2 + abs(variance), 0.5)) AS output_size,
           arg_min(tensor_id, (has_nonfinite IS NOT true, position, tensor_id)) AS tensor_id
    FROM internal.layer_tensors($run, $split) GROUP BY layer_path, step
), figures AS MATERIALIZED (
    FROM outputs FULL JOIN (FROM internal.layer_norms($run) WHERE $split = 'train') USING (layer_path, step)
    WHERE step >= $first_step AND ($last_step IS NULL OR step <= $last_step) AND ($layer_path IS NULL OR layer_path = $layer_path)
), stretches AS (
    SELECT step, min(step) OVER (PARTITION BY number) AS first_step, max(step) OVER (PARTITION BY number) AS last_step
    FROM (SELECT step, (row_number() OVER (ORDER BY step) - 1) // ((count(*) OVER () - 1) // greatest($stretches, 1) + 1) AS number
          FROM (SELECT DISTINCT step FROM figures))
)
SELECT f.layer_path, s.first_step AS step, s.last_step, max(output_size) AS output_size, max(gradient_norm) AS gradient_norm,
       max(update_ratio) AS update_ratio, max(magnitude) AS magnitude, coalesce(sum(tensor_count), 0)::BIGINT AS tensor_count,
       coalesce(sum(checked_count), 0)::BIGINT AS checked_count, coalesce(sum(nonfinite_count), 0)::BIGINT AS nonfinite_count,
       sum(nan_tensor_count)::BIGINT AS nan_tensor_count, arg_min(tensor_id, (nonfinite_count = 0, f.step)) AS tensor_id
FROM figures AS f JOIN stretches AS s USING (step)
GROUP BY f.layer_path, s.first_step, s.last_step
ORDER BY f.layer_path, s.first_step;
