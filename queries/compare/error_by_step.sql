-- title: How far two runs are apart in each step that both have
-- use: To tell an error that grows from one that fades. It decodes no values, so it is quick.
-- like: first_divergence
-- column: function_name | The candidate's function; NULL for eager ops and in a Session.
-- column: differing_count | Pairs whose dtype, shape, counts or statistics show a difference.
-- column: undecided_count | Pairs whose stored values are not equal, though their statistics agree.
-- column: relative_error | The median, over the differing pairs, of the largest change in a minimum,
--   maximum, mean or standard deviation, as a share of the baseline tensor's largest magnitude.
--   NULL where the mode has no statistics.

WITH matched_outputs AS (FROM internal.compared_outputs(internal.run_named($baseline), [internal.run_named($candidate)])),
compared AS (
    FROM internal.tensor_pairs(
        internal.run_named($baseline), [internal.run_named($candidate)], 'matched_outputs', p_rtol := $rtol, p_atol := $atol)
), tallies AS (FROM internal.step_tallies('compared'))
FROM internal.function_steps('tallies');
