-- title: The softmaxes that have one unit, or run over the wrong axis

WITH parts AS MATERIALIZED (FROM internal.parts($run))
SELECT r.part_id,
       format('{} {} a softmax over 1 unit, so its output was 1.0 in all {:,} traced steps. {}',
              p.subject, if(p.layer IS NULL, 'is', 'has'), given.step_count,
              if(len(given.shape) > 2, 'Give it the axis to choose along, or use a sigmoid.', 'Use a sigmoid.')) AS message
FROM internal.roles($run) AS r JOIN parts AS p USING (part_id)
JOIN parts AS given ON given.part_id = r.other_part_id
WHERE r.role = 'softmax' AND given.shape[-1] = 1 AND given.element_count > 1
UNION ALL
SELECT c.activation_part_id,
       format('{} takes its softmax over another axis than the last, where the loss has the {} classes. '
              || 'So a row''s probabilities do not add up to 1. Use axis=-1.', a.subject, s.shape[-1])
FROM internal.criteria($run) AS c
JOIN parts AS a ON a.part_id = c.activation_part_id
JOIN parts AS s ON s.part_id = c.prediction_part_id
JOIN parts AS taken ON taken.part_id = c.scores_part_id
LEFT JOIN parts AS t ON t.part_id = c.target_part_id
WHERE c.activation = 'Softmax' AND s.shape[-1] > 1
  -- The loss must have the classes on the last axis. One-hot targets show that by their mean.
  AND taken.shape[-1] = s.shape[-1] AND (c.task = 'sparse' OR abs(t.first_mean * s.shape[-1] - 1) < 1e-3)
  AND (c.task = 'sparse' OR NOT list_contains(s.shape[2:-2], s.shape[-1]))
  AND (c.is_transposed OR NOT c.is_bypassed AND abs(s.first_mean * s.shape[-1] - 1) > $max_row_error);
