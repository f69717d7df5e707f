-- title: Whether two runs agree, and if not, where they first differ
-- use: To find where a change began to act. There is always one row.
-- column: baseline | The run compared with.
-- column: candidate | The run in question, in which the place is.
-- column: verdict | identical, different, or incomparable if too little could be compared.
-- column: compared_by | What both runs recorded of most tensors: values, statistics, counts,
--   finiteness or shapes. `scalars` if no tensor of a watched run was fit to compare.
-- column: compared_count | Pairs of tensors compared.
-- column: coverage | Share of tensors whose op was compared, in the run where that is smaller.
-- column: file_path | The user's file; for a gradient op, that of its forward op.
-- column: baseline_tensor_id | The baseline's tensor that it differs from.
-- column: difference | What differs: dtype, shape, nonfinite, values, statistics or counts; or op,
--   where another op stands in its place and counts show the effect only in a later step;
--   result, for a scalar of a watched step that was not traced, which has no op or tensor; layer, for a
--   layer that is new; or outputs, where a model has another number of them.
-- column: confidence | How sure it is that the two ops are the same, from 0 to 1.
-- column: signal | Where no op can be named, what differs: input, weight, output, target, loss, trained (whether
--   a layer is), gradient, rate, update, new_weight (after the update), metric or final_weight.
--   Only an input, an output and a target have a tensor.
-- column: signal_name | For the others, the variable or the scalar.
-- column: split | Where a model shows it: train, validation, evaluate, predict, loop for your own training beside a `fit`, or call
--   for any other call.
-- column: baseline_value | The scalar, or the norm, in the baseline.
-- column: value | That in the candidate.
-- column: is_drift | Whether the error starts at the size of rounding and never leaps.
-- column: drift_step | The step in which such an error passes the tolerance, also if a change follows.

FROM internal.first_divergences(
    internal.run_named($baseline), [internal.run_named($candidate)], p_rtol := $rtol, p_atol := $atol);
