-- title: A recorded program run
-- like: internal.runs
-- column: run_id | The run's number in this warehouse.
-- column: name | Its unique name, which commands and saved queries take.
-- column: path | Absolute folder, or URL, of its earliest file set.
-- column: tags | Labels from `--tag` and from the recorder: tags['commit'].
-- column: mode | The tensor debug mode of most of its records, such as FULL_HEALTH.
-- column: tfdbg_run_id | TensorFlow's id of the run. Versions 2.1 and 2.2 write none.
-- column: trace_count | Number of tensors traced in graphs.
-- column: execution_count | Number of eager ops and function calls.
-- column: seen | How far the program was seen, if it was killed, died or had an op filter. `status`
--   is only that of the ingest.

SELECT run_id, name, path, tags, started_at, mode, tfdbg_run_id, tensorflow_version, file_version,
       status, trace_count, execution_count, seen
FROM internal.runs;
