-- title: How far a run's training came. A run that does not train has no row
-- column: has_exploded | Whether its loss grew beyond all bounds.
-- column: outcome | How far it came, as a sentence.

WITH judged AS (
    SELECT * REPLACE (if(step_count >= $min_run_steps, share, NULL) AS share),
           coalesce(peak_loss > $max_growth * first_loss AND first_loss > 0, false) AS has_exploded
    FROM internal.progress_links WHERE run_id = internal.run_named($run)
)
SELECT *, CASE WHEN has_exploded AND coalesce(share > 1, true)
                   THEN format('The loss grows from {:.3g} to {:.3g}.', first_loss, peak_loss)
               WHEN share IS NULL THEN ''
               WHEN chance IS NULL
                   THEN format('The loss goes from {:.3g} to {:.3g} in {:,} steps.', first_loss, late_loss, step_count)
               ELSE format('After {:,} steps the error is {:.3g}, where a constant guess would have {:.3g}.',
                           step_count, error, chance)
          END AS outcome
FROM judged;
