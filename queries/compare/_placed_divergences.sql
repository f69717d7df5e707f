-- title: The divergences of some runs from a baseline, with the place of each
-- param: baseline RUN | The run to compare with.
-- param: candidate_ids INTEGER[] | The runs to compare with it.
-- param: rtol DOUBLE | Relative tolerance.
-- param: atol DOUBLE | Absolute tolerance; NULL for the default.
-- param: known BIGINT[] | As for `_divergences`.

SELECT $baseline AS baseline, d.candidate, d.verdict, d.compared_by, d.compared_count, d.coverage,
       o.op_type, o.op_name, d.step, d.iteration, d.device_name,
       o.file_path, o.line, o.code,
       d.tensor_id, f.function_name, d.op_id, d.baseline_tensor_id, d.difference, d.confidence
FROM internal.divergences(internal.run_named($baseline), $candidate_ids, $rtol, $atol, $known) AS d
LEFT JOIN internal.placed_ops AS o ON o.run_id = d.candidate_id AND o.op_id = d.op_id
LEFT JOIN internal.counter_links AS f ON f.run_id = d.candidate_id AND f.counter_id = d.counter_id;
