-- title: The tensors that differ in one step, with the error of each
-- use: To follow a divergence downstream. They come in the order in which their ops were built.
-- like: first_divergence
-- param: step BIGINT = 0 | The step.
-- param: top INTEGER = 50 | Most tensors to look into.
-- column: differing_elements | Elements beyond the tolerance, where both runs stored the value.
-- column: max_abs_error | The largest change in a finite element; without values, in a statistic.
-- column: max_rel_error | The largest change as a share of the baseline's element; without values,
--   of its largest magnitude.
-- column: cosine | The cosine between the two values' finite elements.

WITH matched_outputs AS (FROM internal.compared_outputs(internal.run_named($baseline), [internal.run_named($candidate)]))
SELECT * EXCLUDE (node_id, baseline_node, compared_by)
FROM internal.step_differences(
    internal.run_named($baseline), internal.run_named($candidate), 'matched_outputs', $step, $top, p_rtol := $rtol, p_atol := $atol);
