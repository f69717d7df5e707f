-- title: A run that learns next to nothing
-- use: A rule of `check`, which adds the causes that were ruled out. It is an info, since labels that are
--   noise, as in a test of speed, look the same.
-- needs: max_value
-- param: min_steps INTEGER = 50 | A shorter run may be on its way down still, if its loss falls or it was cut short.

SELECT 'info' AS severity,
       CASE WHEN round(share, 1) < 1 THEN 'The loss has fallen little. '
            WHEN chance IS NULL THEN 'The loss does not fall. '
            ELSE 'It does not learn. ' END || outcome AS message
FROM internal.run_progress($run, p_min_run_steps := $min_run_steps, p_max_growth := $max_growth)
WHERE share > $flat_share AND NOT has_exploded
  AND (step_count >= $min_steps OR late_loss > $flat_share * first_loss AND NOT EXISTS (
       FROM internal.origin_links WHERE run_id = internal.run_named($run) AND (facts ->> '$.extent.cut') IS NOT NULL));
