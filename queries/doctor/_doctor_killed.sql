-- title: The program did not close its files

WITH signs AS (
    SELECT (SELECT count(*) FROM internal.problems AS p
            WHERE p.run_id = internal.run_named($run) AND p.kind = 'torn_tail') AS torn_count,
           (SELECT list(n.key) FROM internal.recorder_notes($run) AS n) AS notes
)
SELECT 'killed' AS kind, 'warning' AS severity,
       'The program was killed, or is still running: '
       || CASE torn_count WHEN 0 THEN 'the recorder never noted its end'
                          WHEN 1 THEN 'a file ends within a record'
                          ELSE format('{} files end within a record', torn_count) END
       || if(notes IS NULL, '. Its last steps, and the types and lines of some ops, may be missing.',
             '. Its last step may be missing.') AS message,
       'If it is still running, ingest it again when it has ended. Otherwise let it end by itself'
       || if(notes IS NULL, ', or use `tfdbg-sql record`, which writes as it goes.', '.') AS remedy
FROM signs, internal.runs AS r
WHERE r.run_id = internal.run_named($run) AND r.status = 'complete'
  AND (torn_count > 0 OR NOT list_has_any(notes, ['finished', 'failed', 'stopped_at_harm']));
