-- title: How far two runs are apart in each step that both have
-- use: To tell an error that grows from one that fades. It decodes no values, so it is quick.
-- like: first_divergence
-- column: function_name | The candidate's function; NULL for eager ops and in a Session.
-- column: differing_count | Pairs whose dtype, shape, counts or statistics show a difference.
-- column: undecided_count | Pairs whose stored values are not equal, though their statistics agree.
-- column: relative_error | The median, over the differing pairs, of the largest change in a minimum,
--   maximum, mean or standard deviation, as a share of the baseline tensor's largest magnitude.
--   NULL where the mode has no statistics.

SELECT f.function_name, p.* EXCLUDE (candidate_id, counter_id)
FROM (
    SELECT candidate_id, counter_id, step, count(*) AS compared_count,
           count(difference) AS differing_count, sum(is_undecided::INTEGER)::BIGINT AS undecided_count,
           if(count(difference) = 0 AND count(gap) > 0, 0,
              median(if(difference IS NULL, NULL, gap / nullif(magnitude, 0)))) AS relative_error
    FROM internal.tensor_pairs(
        internal.run_named($baseline), [internal.run_named($candidate)], p_rtol := $rtol, p_atol := $atol)
    GROUP BY candidate_id, counter_id, step
) AS p
LEFT JOIN internal.counter_links AS f ON f.run_id = p.candidate_id AND f.counter_id = p.counter_id
ORDER BY f.function_name, p.step;
