-- title: A source file that some stack passes through
-- like: internal.source_files
-- column: lines | The text, a line an element from lines[1]; NULL if it was not recorded.
-- column: is_user_code | False for libraries and generated code.

SELECT f.run_id, f.host_name, f.file_path, t.lines, k.is_user_code, f.wall_time, f.event_step
FROM internal.source_files AS f
LEFT JOIN internal.source_texts AS t USING (text_id)
LEFT JOIN internal.source_links AS k USING (run_id, event_id);
