-- title: Each update of each weight that does not start at zero, by an optimizer or by hand

WITH by_hand AS (
    SELECT r.variable_id, u.step, sqrt(w.mean_square * w.element_count) AS weight_norm,
           sqrt(u.mean_square * u.element_count) AS update_norm, NULL::DOUBLE AS gradient_norm
    FROM internal.roles($run) AS r
    JOIN internal.part_steps(internal.run_named($run)) AS u USING (part_id)
    JOIN internal.part_steps(internal.run_named($run)) AS w ON w.part_id = r.other_part_id AND w.step = u.step
    WHERE r.role = 'update'
)
FROM (SELECT variable_id, step, weight_norm, update_norm, gradient_norm
      FROM internal.weight_links WHERE run_id = internal.run_named($run) UNION ALL FROM by_hand)
WHERE isfinite(weight_norm) AND isfinite(update_norm)
QUALIFY arg_min(weight_norm, step) OVER (PARTITION BY variable_id) > 0 AND weight_norm > 0;
