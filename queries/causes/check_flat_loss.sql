-- title: A run that learns next to nothing
-- use: A rule of `check`, which adds the causes that were ruled out. It is an info, since labels that are
--   noise, as in a test of speed, look the same.
-- needs: max_value

SELECT 'info' AS severity,
       CASE WHEN share < (3 + $flat_share) / 4 THEN 'The loss has fallen little. '
            WHEN chance IS NULL THEN 'The loss does not fall. '
            ELSE 'It does not learn. ' END || outcome AS message
FROM internal.run_progress($run)
WHERE share > $flat_share AND NOT has_exploded
  -- A short run may be on its way down still.
  AND (late_loss > $flat_share * first_loss OR step_count >= 50);
