-- title: A finding for a run whose loss is of no kind that the rules know

SELECT 'info' AS severity,
       'Not judged: the loss has no cross-entropy, margin or distance with a target that the recording shows to be data.' AS message
FROM internal.progress_links
WHERE run_id = internal.run_named($run) AND NOT EXISTS (
    FROM internal.criteria($run) AS c JOIN internal.parts($run) AS t ON t.part_id = c.target_part_id
    WHERE t.step_count > 0);
