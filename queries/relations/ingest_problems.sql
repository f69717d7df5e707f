-- title: Something wrong with a dump
-- column: file | The file in which it stands.
-- column: byte_offset | Where in that file.
-- column: kind | What sort of problem it is, such as torn_tail, bad_payload or missing_op.
-- column: severity | info: nothing is lost. warning: the dump is unfinished. error: it is damaged.
-- column: message | The problem in words.

WITH problems AS (
    SELECT run_id, event_id, kind, severity, message FROM internal.problems
    UNION ALL
    SELECT run_id, event_id, kind, severity, message FROM internal.problem_links
)
SELECT p.run_id, l.file, internal.offset_of(p.event_id) AS byte_offset, p.kind, p.severity,
       p.message
FROM problems AS p
JOIN internal.ledger AS l ON l.run_id = p.run_id AND l.file_id = internal.file_of(p.event_id);
