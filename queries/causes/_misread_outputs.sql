-- title: The outputs that their loss takes for something else
-- column: may_work | Whether a model can learn in spite of it.

WITH parts AS MATERIALIZED (FROM internal.parts($run)),
outputs AS MATERIALIZED (
    SELECT c.activation_part_id AS part_id, c.task, c.takes, c.activation, c.is_bypassed, a.subject,
           p.min_value, p.max_value, coalesce(s.shape, p.shape)[-1] AS width, t.mean * width AS row_sum,
           c.has_labels AND t.min_value = 0 AND t.max_value = 1 AND c.task <> 'sparse' AND t.shape[-1] = width AS has_flags,
           len(p.shape) AS rank
    FROM internal.criteria($run) AS c
    JOIN parts AS a ON a.part_id = c.activation_part_id
    JOIN parts AS p ON p.part_id = c.prediction_part_id
    JOIN parts AS s ON s.part_id = c.scores_part_id
    JOIN parts AS t ON t.part_id = c.target_part_id
),
judged AS (
    SELECT part_id, takes = 'logits' AND activation IN ('Relu', 'Tanh') AS may_work,
           subject || CASE
        WHEN task IN ('sparse', 'categorical') AND width = 1 AND rank > 1
            THEN ' has 1 unit, and the loss is a cross-entropy between classes, which has no other class '
                 || 'to weigh it against. Use a binary cross-entropy, or a unit for each class.'
        WHEN takes = 'probabilities' AND activation NOT IN ('Softmax', 'Sigmoid', 'Softplus', 'Exp')
             AND (min_value < 0 OR max_value > 1 OR activation = 'Relu')
            THEN format(' gives scores from {:.3g} to {:.3g}, and the loss takes them for probabilities. '
                        || 'End with a {}, or give a loss that takes logits (from_logits=True) a linear output.',
                        min_value, max_value, if(task = 'binary', 'sigmoid', 'softmax'))
        WHEN takes = 'logits' AND activation IN ('Relu', 'Tanh')
            THEN format(' ends in a {}, and the loss takes its output for logits, which need their whole range. '
                        || 'Remove the activation.', activation)
        WHEN (task = 'categorical' OR activation = 'Softmax') AND has_flags AND row_sum > 1 + $max_row_error AND rank > 1
            THEN format(' is trained or read as a softmax, which picks one class, but a row has {:.2g} of its {} labels '
                        || 'on average. Use a sigmoid with a binary cross-entropy.', row_sum, width)
        WHEN task = 'binary' AND activation = 'Softmax' AND width > 2 AND has_flags
            THEN format(' is a softmax over {} classes, and the loss is a binary cross-entropy, which judges each class '
                        || 'for itself. Use a categorical cross-entropy.', width)
    END AS message
    FROM outputs
)
FROM judged WHERE message IS NOT NULL
UNION ALL
SELECT r.part_id, false,
       format('{} gives probabilities, and {} takes them for logits. Logits between 0 and 1 can never be sure of '
              || 'a class. Remove one of the two, or use a loss that takes probabilities.',
              first.subject, if(second.phase = 'loss' OR second.op_type NOT IN ('Softmax', 'Sigmoid'), 'the loss',
                                coalesce('`' || second.layer || '`', 'a ' || second.op_type)))
FROM internal.roles($run) AS r JOIN parts AS first USING (part_id)
JOIN parts AS second ON second.part_id = r.other_part_id
WHERE r.role = 'squashed_twice' AND first.step_count > 0;
