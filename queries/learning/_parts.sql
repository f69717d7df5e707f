-- title: The parts of a run, with what they held
-- column: subject | How a message names it.

SELECT * EXCLUDE (run_id), if(layer IS NULL, 'the ' || op_type, '`' || layer || '`') AS subject
FROM internal.part_links LEFT JOIN internal.figure_links USING (run_id, part_id)
WHERE run_id = internal.run_named($run);
