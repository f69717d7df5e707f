-- title: An output that does not fit its loss, its targets or its metric
-- use: A rule of `check`, placed at the last activation.
-- needs: max_value
-- param: min_overshoot DOUBLE = 0.5 | By how many of their standard deviations a batch's targets must
--   pass the output's range. Noise around a limit stays below that.
-- param: min_score_hits DOUBLE = 0.5 | The share of scores that must equal their labels where an accuracy tests for
--   that. Only a saturated output gets there.
-- param: min_target_hits DOUBLE = 0.01 | The same where the targets are no classes, and equal only by chance.

WITH found AS (
    SELECT 1 AS position, * FROM internal.misplaced_softmaxes($run, p_max_row_error := $max_row_error)
    UNION ALL BY NAME SELECT 2 AS position, * FROM internal.misread_outputs($run, p_max_row_error := $max_row_error)
    UNION ALL BY NAME SELECT 3 AS position, * FROM internal.unreachable_targets($run, $min_overshoot)
    UNION ALL BY NAME SELECT 4 AS position, * FROM internal.unfit_metrics($run, $min_score_hits, $min_target_hits)
),
judged AS (
    SELECT found.*, internal.warning_if(may_work IS NOT true OR share > $good_share) AS severity
    FROM found LEFT JOIN internal.run_progress($run, p_min_run_steps := $min_run_steps) ON true
)
SELECT * EXCLUDE (part_id, position), if(position < 4, internal.suspicions(), []) AS explains
FROM (SELECT p.*, f.position, f.severity, internal.capitalised(f.message) AS message
      FROM judged AS f JOIN internal.part_places($run) AS p USING (part_id)
      WHERE f.position < 4 OR NOT EXISTS (FROM judged WHERE position < 4 AND severity <> 'info')
      QUALIFY row_number() OVER (PARTITION BY p.layer_path, p.file_path, p.line
                                 ORDER BY f.position, p.tensor_id, f.message) = 1
      ORDER BY f.position, p.part_id)
UNION ALL BY NAME FROM internal.unknown_loss($run);
