-- title: What limits the answers of a run, and the change to the recording that would lift it
-- use: When an answer is unknown, empty or only suspected. No rows means that nothing limits it.
-- column: kind | empty, evicted, killed, damaged, missing_files, partial_ingest, recorder_failed,
--   training_failed, exception, stopped_at_harm, sampled, unwatched, replay_differs, xla, xla_disabled, loop_cut, untraceable,
--   late_start, untraced_function, workers_missing, op_filter, unsure_steps, eager_only,
--   no_health, no_source_text or no_user_code.
-- column: severity | error: the dump is empty or damaged. warning: part of the run is missing or
--   may be misplaced. info: a limit of the mode or of the program.
-- column: message | What is the matter, and what it costs.
-- column: remedy | What to change.
-- column: file_path | The user's file, where the finding has a place.
-- column: line | The line in it.

SELECT kind, severity, message, remedy, file_path, line
FROM (
    FROM internal.doctor_contents($run)
    UNION ALL BY NAME FROM internal.doctor_damaged($run)
    UNION ALL BY NAME FROM internal.doctor_killed($run)
    UNION ALL BY NAME FROM internal.doctor_evicted($run)
    UNION ALL BY NAME FROM internal.doctor_unsure_steps($run)
    UNION ALL BY NAME FROM internal.doctor_recorder($run)
    UNION ALL BY NAME FROM internal.doctor_xla($run)
    UNION ALL BY NAME FROM internal.doctor_untraced($run)
    UNION ALL BY NAME FROM internal.doctor_workers($run)
    UNION ALL BY NAME FROM internal.doctor_op_filter($run)
    UNION ALL BY NAME FROM internal.doctor_source($run)
)
ORDER BY list_position(['error', 'warning', 'info'], severity), kind, message;
