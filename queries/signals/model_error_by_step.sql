-- title: How far the models of two runs are apart in each step that both have
-- use: To tell an error that grows from one that fades, whatever the graphs.
-- like: layer_differences
-- column: split | train, validation, evaluate, predict, or call for any other call.
-- column: compared_count | The inputs, outputs, scalars and norms that were compared.
-- column: differing_count | Those beyond the tolerance.
-- column: baseline_loss | The baseline's loss.
-- column: loss | The candidate's.
-- column: relative_error | The largest change in a loss, a norm or the model's output, as a share of its size.

WITH ids AS MATERIALIZED (SELECT internal.run_named($baseline) AS b, [internal.run_named($candidate)] AS c),
series AS MATERIALIZED (FROM internal.signals((SELECT list_append(c, b) FROM ids))),
pairs AS (FROM internal.layer_pairs((SELECT b FROM ids), (SELECT c FROM ids), 'series'))
SELECT split, step, count(*) AS compared_count, count(difference) AS differing_count,
       any_value(baseline_mean) FILTER (name = 'loss') AS baseline_loss, any_value(mean) FILTER (name = 'loss') AS loss,
       max(error) FILTER (is_end) AS relative_error
FROM internal.signal_pairs((SELECT b FROM ids), (SELECT c FROM ids), 'series', 'pairs', p_rtol := $rtol, p_atol := $atol)
WHERE baseline_mean IS NOT NULL OR difference IS NOT NULL
GROUP BY split, step
ORDER BY min(min(begun_at)) OVER (PARTITION BY split), split, step;
