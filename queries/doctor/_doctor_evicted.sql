-- title: The circular buffer dropped the beginning

WITH losses AS (
    SELECT format('{:,} graph tensors', kept)
           || if(call_count > 0, format(' (the first {:,} calls have none)', call_count), '') AS what
    FROM internal.doctor_lost_traces($run)
    UNION ALL
    SELECT format('{:,} eager ops and calls', kept) FROM internal.doctor_lost_executions($run)
)
SELECT 'evicted' AS kind, 'warning' AS severity,
       format('The circular buffer dropped the beginning of the run and kept only the last {}. '
              || 'What went wrong before them cannot be seen.',
              string_agg(what, ' and ' ORDER BY what)) AS message,
       'Pass circular_buffer_size=-1 to enable_dump_debug_info, or use `tfdbg-sql record`.' AS remedy
FROM losses
-- Our recorder has no buffer, and records that damage took leave the same signs.
WHERE NOT EXISTS (FROM internal.recorder_notes($run))
  AND NOT EXISTS (FROM internal.problems AS p
                  WHERE p.run_id = internal.run_named($run)
                    AND (p.severity = 'error' OR p.kind = 'missing_file'))
HAVING count(*) > 0;
