-- title: One layer through the runs: its weights, gradients and output, at first and at last
-- use: To see how a setting bears on a layer. The norms are of all its variables together, with
--   those of the layers within it. `weight_steps` and `layer_steps` have each step.
-- param: layer VARCHAR | Its name, or the end of its path.
-- column: layer_path | The layer; NULL for a run that has none of this name.
-- column: first_gradient_norm | In its first traced step.
-- column: last_gradient_norm | In its last.
-- column: last_weight_norm | Before the last traced update.
-- column: update_ratio | The median, over the steps, of its update's norm over its weights'.
-- column: last_mean | Of its output in the last traced step.
-- column: last_variance | Of the same.
-- column: last_zero_share | The share of that output's elements that are zero.

WITH wanted AS MATERIALIZED (
    SELECT DISTINCT run_id, layer_path FROM internal.layer_links
    WHERE ends_with('/' || layer_path, '/' || $layer)
),
steps AS (
    SELECT l.run_id, l.layer_path, w.step, sqrt(sum(w.weight_norm ** 2)) AS weight_norm,
           sqrt(sum(w.gradient_norm ** 2)) AS gradient_norm, sqrt(sum(w.update_norm ** 2)) AS update_norm
    FROM wanted AS l JOIN internal.weight_links AS w
        ON w.run_id = l.run_id AND starts_with(w.layer_path || '/', l.layer_path || '/')
    GROUP BY ALL
),
weights AS (
    SELECT run_id, layer_path, arg_min(gradient_norm, step) AS first_gradient_norm,
           arg_max(gradient_norm, step) AS last_gradient_norm, arg_max(weight_norm, step) AS last_weight_norm,
           median(update_norm / nullif(weight_norm, 0)) AS update_ratio
    FROM steps GROUP BY ALL
),
outputs AS (
    SELECT l.run_id, l.layer_path, t.mean AS last_mean, t.variance AS last_variance,
           t.zero_count / nullif(t.element_count, 0) AS last_zero_share
    FROM wanted AS l
    JOIN internal.layer_outputs AS o ON (o.run_id, o.layer_path, o.position) = (l.run_id, l.layer_path, 0)
    JOIN main.tensors AS t ON (t.run_id, t.op_id, t.output_slot) = (o.run_id, o.op_id, o.output_slot)
    QUALIFY row_number() OVER (PARTITION BY l.run_id, l.layer_path ORDER BY t.step DESC, t.tensor_id DESC) = 1
)
SELECT r.run, l.layer_path, w.* EXCLUDE (run_id, layer_path), o.* EXCLUDE (run_id, layer_path)
FROM internal.tagged_runs($tag) AS r
LEFT JOIN wanted AS l USING (run_id)
LEFT JOIN weights AS w ON (w.run_id, w.layer_path) = (l.run_id, l.layer_path)
LEFT JOIN outputs AS o ON (o.run_id, o.layer_path) = (l.run_id, l.layer_path)
ORDER BY r.number, l.layer_path;
