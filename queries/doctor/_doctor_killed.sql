-- title: The program did not close its files

WITH signs AS (
    SELECT (SELECT count(*) FROM internal.problems AS p
            WHERE p.run_id = internal.run_named($run) AND p.kind = 'torn_tail') AS torn_count,
           (SELECT list(n.key) FROM internal.recorder_notes($run) AS n) AS notes,
           (SELECT n.value FROM internal.recorder_notes($run) AS n WHERE n.key = 'ending') AS ending
)
SELECT 'killed' AS kind, 'warning' AS severity,
       'The program ' || coalesce(ending, 'was killed, or is still running') || ': '
       || CASE torn_count WHEN 0 THEN 'the recorder never noted its end'
                          WHEN 1 THEN 'a file ends within a record'
                          ELSE format('{} files end within a record', torn_count) END
       || CASE WHEN notes IS NULL THEN '. Its last steps, and the types and lines of some ops, may be missing.'
               WHEN list_contains(notes, 'sampled') THEN '. The steps that were still to be traced are missing.'
               ELSE '. Its last step may be missing.' END AS message,
       if(ending IS NULL, 'If it is still running, ingest it again when it has ended. Otherwise let', 'Let')
       || ' it end by itself'
       || if(notes IS NULL, ', or use `tfdbg-sql record`, which writes as it goes.', '.') AS remedy
FROM signs, internal.runs AS r
WHERE r.run_id = internal.run_named($run) AND r.status = 'complete'
  AND (torn_count > 0 OR NOT list_has_any(notes, ['finished', 'failed', 'stopped_at_harm']));
