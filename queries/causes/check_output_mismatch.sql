-- title: An output that does not fit its loss, its targets or its metric
-- use: A rule of `check`, placed at the last activation.
-- needs: max_value
-- param: min_overshoot DOUBLE = 0.5 | By how many of their standard deviations a batch's targets must
--   pass the output's range. Noise around a limit stays below that.

WITH found AS (
    SELECT 1 AS position, * FROM internal.misplaced_softmaxes($run)
    UNION ALL BY NAME SELECT 2 AS position, * FROM internal.misread_outputs($run, $good_share)
    UNION ALL BY NAME SELECT 3 AS position, * FROM internal.unreachable_targets($run, $min_overshoot)
    UNION ALL BY NAME SELECT 4 AS position, * FROM internal.unfit_metrics($run)
)
SELECT * EXCLUDE (part_id, position), if(position < 4, internal.suspicions(), []) AS explains
FROM (SELECT p.*, f.position, coalesce(f.severity, 'warning') AS severity, internal.capitalised(f.message) AS message
      FROM found AS f JOIN internal.part_places($run) AS p USING (part_id)
      WHERE f.position < 4 OR NOT EXISTS (FROM found WHERE position < 4 AND severity IS DISTINCT FROM 'info')
      QUALIFY row_number() OVER (PARTITION BY p.layer_path, p.file_path, p.line
                                 ORDER BY f.position, p.tensor_id, f.message) = 1
      ORDER BY f.position, p.part_id)
UNION ALL BY NAME FROM internal.unknown_loss($run);
