-- title: A finding for a run that trains, and of whose tapes nothing was noted

SELECT 'info' AS severity,
       'Not judged: this needs what today''s `tfdbg-sql record` notes of a gradient tape.' AS message
FROM internal.progress_links AS p
WHERE run_id = internal.run_named($run)
  AND NOT EXISTS (FROM internal.annotations AS a WHERE a.run_id = p.run_id AND a.kind = 'gradient');
