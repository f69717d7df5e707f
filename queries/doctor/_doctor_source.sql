-- title: The user's code was not recognised, or its text was not recorded

WITH files AS (
    SELECT f.file_path, bool_or(k.is_user_code) AS is_user_code, count(f.text_id) > 0 AS has_text
    FROM internal.source_files AS f JOIN internal.source_links AS k USING (run_id, event_id)
    WHERE f.run_id = internal.run_named($run)
    GROUP BY f.file_path
)
SELECT 'no_user_code' AS kind, 'info' AS severity,
       'Every source file looks like a library''s, so answers have no line of yours.' AS message,
       'If your code is installed as a package, ingest the dump again with --user-code PATTERN.' AS remedy
FROM files
HAVING NOT bool_or(is_user_code)
UNION ALL
SELECT 'no_source_text', 'info',
       format('The text of {}{} was not recorded, so answers give line numbers without the code.',
              min(file_path), if(count(*) > 1, format(' and {} more', count(*) - 1), '')),
       'Run the program from files that it can read. `tfdbg-sql record` also keeps notebook cells.'
FROM files
WHERE is_user_code AND NOT has_text
HAVING count(*) > 0;
