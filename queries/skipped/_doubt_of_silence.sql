-- title: A row if the lack of a trace does not prove that an op never ran, with why

SELECT message AS doubt, 0 AS rank FROM main.doctor($run)
WHERE kind IN ('empty', 'evicted', 'damaged', 'missing_files', 'partial_ingest', 'recorder_failed',
               'xla', 'loop_cut', 'untraceable', 'workers_missing', 'op_filter', 'sampled')
UNION ALL
-- A function runs every op that is traced. A Session runs those that it needs.
SELECT 'Ops that should have left a trace have none, as under an op filter or after an error.', 1
FROM internal.witnesses($run) AS w JOIN internal.graph_runs($run) AS g USING (graph_id)
WHERE g.has_run AND (NOT g.is_in_session
                     OR w.op_id IN (SELECT op_id FROM internal.silent_sources($run) WHERE has_run))
ORDER BY rank, doubt
LIMIT 1;
