-- title: Two runs layer by layer: which differ, from when, and by how much
-- use: To see where two models part, whatever their graphs. The errors are those of the first step in
--   which the runs differ, or else the largest of all steps.
-- column: layer | The layer, in the baseline if it was removed.
-- column: baseline_layer | The same layer in the baseline.
-- column: status | same, differs, added or removed; harmless, if it differs only where no loss, weight or
--   result of the model does; or unseen, if nothing of it was recorded in both.
-- column: first_step | The first step in which it differs.
-- column: first_signal | What of it differs first: its weight, output, gradient, update or new_weight.
-- column: split | That step's: train, loop, evaluate, predict or call.
-- column: output_error | The largest change in a statistic of its output, as a share of that output's size; at most 1.
-- column: gradient_error | That in the norm of one of its gradients, as a share of its largest; at most 1.
-- column: update_error | That in the norm of one of its updates, as a share of that; at most 1.

WITH series AS MATERIALIZED (FROM internal.signals([internal.run_named($baseline), internal.run_named($candidate)])),
layers AS MATERIALIZED (FROM internal.layer_pairs(internal.run_named($baseline), [internal.run_named($candidate)], 'series')),
signals AS MATERIALIZED (
    FROM internal.signal_pairs(
        internal.run_named($baseline), [internal.run_named($candidate)], 'series', 'layers', p_rtol := $rtol, p_atol := $atol))
FROM internal.layer_errors(internal.run_named($baseline), internal.run_named($candidate), 'layers', 'signals');
