-- title: The metadata record with which one process began its files
-- column: file | The metadata file.
-- column: tensorflow_version | The version that wrote the files.
-- column: file_version | The version of their format.
-- column: tfdbg_run_id | TensorFlow's id of the run.

SELECT m.run_id, l.file, m.wall_time, m.event_step, m.tensorflow_version, m.file_version,
       m.tfdbg_run_id
FROM internal.metadata AS m
JOIN internal.ledger AS l ON l.run_id = m.run_id AND l.file_id = internal.file_of(m.event_id);
