-- title: Each traced batch of labels that are classes
-- column: sole_class | The class that all of them have, if they do.

SELECT c.part_id AS criterion_id, s.step, s.shape[1] AS label_count,
       CASE WHEN c.task = 'categorical' THEN list_position(k.means, list_filter(k.means, lambda m: m > 0.9999)[1]) - 1
            WHEN s.min_value = s.max_value THEN s.min_value END::DOUBLE AS sole_class
FROM internal.criteria($run) AS c
JOIN internal.part_steps(internal.run_named($run)) AS s ON s.part_id = c.target_part_id
LEFT JOIN internal.column_links AS k
    ON k.run_id = internal.run_named($run) AND k.part_id = s.part_id AND k.step = s.step
WHERE c.has_labels AND c.task <> 'values';
