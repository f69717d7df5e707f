-- title: The tests of an accuracy that cannot tell a right prediction from a wrong one
-- param: score_hits DOUBLE | The share of scores that must equal their labels.
-- param: target_hits DOUBLE | That of targets that are no classes.

WITH parts AS MATERIALIZED (FROM internal.parts($run)),
tests AS MATERIALIZED (
    SELECT r.role, r.part_id, p.mean AS hit_share, p.element_count, p.step_count, other
    FROM internal.roles($run) AS r JOIN parts AS p USING (part_id)
    JOIN parts AS other ON other.part_id = r.other_part_id
    WHERE r.role IN ('argmax', 'matched_scores', 'matched_target')
)
SELECT part_id, CASE
    WHEN role = 'argmax' AND (element_count = other.element_count AND element_count > 1)
        THEN 'An accuracy takes the argmax of 1 column, which is always 0. For one output unit use a binary '
             || 'accuracy, and for labels that are numbers of classes a sparse one.'
    WHEN role = 'matched_scores' AND NOT other.is_whole AND hit_share < $score_hits
        THEN format('An accuracy tests the scores themselves for equality with the labels, which {:.0f}% pass. '
                    || 'Use a binary or categorical accuracy, which first turns them into classes.', 100 * hit_share)
    WHEN role = 'matched_target' AND NOT other.is_whole AND hit_share < $target_hits
         AND NOT has_classes
        THEN format('An accuracy tests for equality with targets that are no classes ({:.3g} to {:.3g}), so it stays at 0 '
                    || 'however well the model learns. Use an error such as the mean absolute one.',
                    other.min_value, other.max_value)
END AS message
FROM tests, (SELECT count(*) > 0 AS has_classes FROM internal.criteria($run) WHERE task <> 'values')
WHERE message IS NOT NULL;
