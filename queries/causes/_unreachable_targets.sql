-- title: The outputs whose activation cannot reach their targets
-- param: overshoot DOUBLE | By how many of their standard deviations the targets must pass its range.

WITH parts AS MATERIALIZED (FROM internal.parts($run))
SELECT c.activation_part_id AS part_id,
       format('{} ends in a {}, which gives {}, and the targets run from {:.3g} to {:.3g}. '
              || 'Remove the activation, or scale the targets into that range.',
              a.subject, c.activation,
              if(isinf(c.highest), format('nothing below {:g}', c.lowest), format('{:g} to {:g}', c.lowest, c.highest)),
              t.min_value, t.max_value) AS message
FROM internal.criteria($run) AS c
JOIN parts AS a ON a.part_id = c.activation_part_id
JOIN parts AS t ON t.part_id = c.target_part_id
WHERE c.task IN ('values', 'margin') AND c.has_labels
  AND greatest(c.lowest - t.usual_min, t.usual_max - c.highest) > greatest($overshoot * sqrt(t.variance), 1e-6);
