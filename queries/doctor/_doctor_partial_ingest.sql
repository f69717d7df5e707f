-- title: An ingest of the run did not finish
-- param: run RUN | The run.

SELECT 'partial_ingest' AS kind, 'warning' AS severity,
       'Only part of the dump is in the warehouse: its ingest was interrupted, or is going on.' AS message,
       format('Ingest {} again; that goes on where it stopped.', r.path) AS remedy
FROM internal.runs AS r
WHERE r.run_id = internal.run_named($run) AND r.status <> 'complete';
