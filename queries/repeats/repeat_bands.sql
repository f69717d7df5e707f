-- title: Whether a run stays within the spread of a baseline's repeats, signal by signal
-- use: To gate runs that are not seeded. It is what `diff --repeat` judges by.
-- param: tag VARCHAR | The tag of the repeats, as KEY or KEY=VALUE.
-- column: signal | input, weight, output, target, loss, trained (1 if a layer is), gradient, rate, update or metric.
-- column: signal_name | The name of a scalar.
-- column: split | train, validation, evaluate, predict, loop for your own training beside a `fit`, or call
--   for any other call.
-- column: file_path | The file that made the layer.
-- column: first_step | The first step of a stretch.
-- column: last_step | Its last.
-- column: low | The band's lower end: of a scalar's mean, a norm's, or a tensor's root mean square.
-- column: usual | What the baseline and its repeats have on average.
-- column: high | The band's upper end.
-- column: value | What the candidate has.
-- column: distance | From `usual`. Above 1 it is outside the band. There is none where fewer than two
--   repeats ran and were finite.

FROM internal.placed_bands(
    internal.run_named($baseline), internal.run_named($candidate), (SELECT list(run_id) FROM internal.tagged_runs($tag)),
    p_false_alarms := $false_alarms);
