-- title: The public columns of `divergences`

SELECT * EXCLUDE (is_built_alike, is_faithful, has_model, has_fit, harmless_op_id, has_undecided, has_other_draws, starts_apart)
FROM internal.divergences($baseline_id, $candidate_ids, p_rtol := $rtol, p_atol := $atol);
