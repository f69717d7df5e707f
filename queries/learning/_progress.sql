-- title: The row of `progress_links`. A GAN has no share
-- param: is_adversarial BOOLEAN | Whether two losses work against each other.

WITH errors AS MATERIALIZED (
    SELECT *, 5.0 * step >= min(step) OVER own + 4.0 * max(step) OVER own AS is_late
    FROM internal.criterion_errors($run_id) WHERE is_in_training
    WINDOW own AS (PARTITION BY part_id)
),
noted AS MATERIALIZED (
    SELECT step, avg(value) AS loss FROM internal.scalar_links
    WHERE run_id = $run_id AND split = 'train' AND name = 'loss' GROUP BY step
),
losses AS MATERIALIZED (
    SELECT *, 5.0 * step >= min(step) OVER () + 4.0 * max(step) OVER () AS is_late
    FROM (FROM noted UNION ALL SELECT step, sum(error) FROM errors WHERE NOT EXISTS (FROM noted) GROUP BY step)
),
course AS (
    SELECT coalesce(max(step) - min(step) + 1, 0) AS step_count, arg_min(loss, step) AS first_loss,
           max(loss) FILTER (isfinite(loss)) AS peak_loss, avg(loss) FILTER (is_late) AS late_loss
    FROM losses
),
-- A watched run has the error of its last step only. The losses around that say how typical it is.
ends AS (
    SELECT avg(e.error) * coalesce(
               if(count(*) = 1 AND bool_and(l.is_late AND l.loss > 0 AND k.late_loss > 0),
                  any_value(k.late_loss / l.loss), NULL), 1) AS error,
           any_value(e.chance) AS chance
    FROM errors AS e LEFT JOIN losses AS l USING (step), course AS k
    WHERE e.is_late AND e.chance IS NOT NULL
    GROUP BY e.part_id
),
best AS (SELECT arg_min(error, error / chance) AS error, arg_min(chance, error / chance) AS chance FROM ends)
SELECT *, $is_adversarial AS is_adversarial,
       if(isfinite(late_loss) AND NOT $is_adversarial,
          coalesce(error / chance, if(first_loss > 0 AND late_loss >= 0, late_loss / first_loss, NULL)),
          NULL) AS share
FROM course, best;
