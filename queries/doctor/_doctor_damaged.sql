-- title: Records are damaged, or files and records are missing

WITH problems AS (
    SELECT p.*, if(p.severity = 'error', 'damaged', 'missing_files') AS finding
    FROM main.ingest_problems AS p
    WHERE p.run_id = internal.run_named($run) AND p.severity <> 'info'
    -- A cut or damaged file accounts for the references that lead nowhere.
    QUALIFY p.kind <> 'torn_tail' AND (
        p.severity = 'error' OR p.kind = 'missing_file'
        OR NOT bool_or(p.severity = 'error' OR p.kind IN ('torn_tail', 'missing_file')) OVER ())
),
examples AS (
    SELECT finding, any_value(severity) AS severity, count(*) AS problem_count,
           first(format('{}, byte {:,}: {}', regexp_extract(file, '[^/\\]*$'), byte_offset, message)
                 ORDER BY file, byte_offset) AS first_damage,
           array_to_string(list(message ORDER BY file, byte_offset)[:3], '; ') AS first_gaps
    FROM problems
    GROUP BY finding
)
SELECT finding AS kind, severity,
       if(finding = 'damaged',
          format('The dump is damaged in {:,} {} ({}). What was recorded there is lost.',
                 problem_count, if(problem_count = 1, 'place', 'places'), first_damage),
          format('Part of the dump is missing: {}.', first_gaps)) AS message,
       if(finding = 'damaged',
          'Copy the dump again from where it was written, and give each process a folder of its own.',
          'Ingest all six tfdbg_events files of every process of the run.')
       || ' The relation ingest_problems lists each loss.' AS remedy
FROM examples;
