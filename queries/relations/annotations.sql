-- title: Something that `tfdbg-sql record` noted about a run
-- column: kind | tag, variable (the name of a variable), recorder (a setting or a notice) or error
--   (the exception that ended the program). The others are read by saved queries.
-- column: key | What is annotated; for a variable, TensorFlow's tensor id of its handle.
-- column: value | What is said of it.

SELECT run_id, kind, key, value, wall_time, event_step
FROM internal.annotations;
