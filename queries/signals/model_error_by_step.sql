-- title: How far the models of two runs are apart in each step that both have
-- use: To tell an error that grows from one that fades, whatever the graphs.
-- like: layer_differences
-- column: split | train, validation, evaluate, predict, loop for your own training beside a `fit`, or call
--   for any other call.
-- column: compared_count | The inputs, outputs, scalars and norms that were compared.
-- column: differing_count | Those beyond the tolerance.
-- column: baseline_loss | The baseline's loss.
-- column: loss | The candidate's.
-- column: relative_error | The largest change in a loss, a norm or the model's output, as a share of its size; at most 1.

WITH series AS MATERIALIZED (FROM internal.signals([internal.run_named($baseline), internal.run_named($candidate)])),
layers AS MATERIALIZED (FROM internal.layer_pairs(internal.run_named($baseline), [internal.run_named($candidate)], 'series')),
signals AS MATERIALIZED (
    FROM internal.signal_pairs(
        internal.run_named($baseline), [internal.run_named($candidate)], 'series', 'layers', p_rtol := $rtol, p_atol := $atol))
FROM internal.step_errors('signals');
