-- title: The metadata record with which one process began its files
-- like: internal.metadata
-- column: file | The metadata file.

SELECT m.run_id, l.file, m.wall_time, m.event_step, m.tensorflow_version, m.file_version,
       m.tfdbg_run_id
FROM internal.metadata AS m
JOIN internal.ledger AS l ON l.run_id = m.run_id AND l.file_id = internal.file_of(m.event_id);
