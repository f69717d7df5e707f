-- title: The lines of the user's recorded source in some runs, blank ones aside

WITH files AS (
    SELECT DISTINCT run_id, f.file_path, f.text_id
    FROM internal.source_files AS f JOIN internal.source_links AS k USING (run_id, event_id)
    WHERE k.is_user_code AND run_id IN (SELECT unnest($run_ids))
), lines AS (
    SELECT f.run_id, f.file_path, generate_subscripts(t.lines, 1) AS line, unnest(t.lines) AS text
    FROM files AS f JOIN internal.source_texts AS t USING (text_id)
)
SELECT run_id, file_path, line::INTEGER AS line, regexp_replace(text, '^\s+|\s+$', '', 'g') AS code,
       row_number() OVER (PARTITION BY run_id, code ORDER BY file_path, line) AS copy
FROM lines WHERE code <> '';
