-- title: A run's verdict, and where its harmful NaN or infinity was born or its exception arose
-- like: internal.verdict_links
-- column: cause | domain, division, overflow, infinity (an op failed on a mask), input, variable,
--   exception, unobserved, or other where the records leave it open. NULL without an origin.
-- column: advice | How to record so as to be sure; NULL if there is no need.
-- column: tensor_id | The first bad tensor; NULL if the origin left none.
-- column: file_path | The user's file; for a gradient op, that of its forward op.
-- column: rows | The rows of the batch that are to blame, from 0; NULL where that cannot be told.
-- column: data_rows | The same rows in the arrays that `fit` was given, from 0.
-- column: seen | How far the program was seen; NULL if whole, and to its end.

SELECT r.name AS run, r.run_id, coalesce(v.verdict, 'unknown') AS verdict, v.cause,
       coalesce(v.reason, 'The run is only partly ingested.') AS reason, v.harm,
       if(v.verdict IS NULL, 'Ingest its dump again to finish.', v.advice) AS advice,
       coalesce(v.caveats, []) AS caveats,
       p.op_type, p.op_name, p.step, p.iteration, p.device_name, p.file_path, p.line, p.code,
       p.function_name, p.is_gradient, p.tensor_id, p.op_id, p.layer, p.layer_path, p.layer_class,
       p.phase, p.epoch, p.rows, p.data_rows, coalesce(v.examples, []) AS examples, v.error_type,
       v.error_message, r.seen
FROM internal.runs AS r
-- A run that was clean before an interrupted ingest added to it may be so no longer.
LEFT JOIN internal.verdict_links AS v
    ON v.run_id = r.run_id AND (r.status = 'complete' OR v.verdict <> 'clean')
LEFT JOIN (FROM internal.place_links WHERE role = 'origin') AS p ON p.run_id = r.run_id;
