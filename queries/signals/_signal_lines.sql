-- title: The line at which a run's loss is set up, and that of its optimizer, for each kind of signal that they give

SELECT DISTINCT ON (run_id, kind) run_id, kind, file_path, line, code
FROM (SELECT run_id, part_id, unnest(['rate', 'update', 'new_weight']) AS kind FROM internal.role_links WHERE role = 'optimizer'
      UNION ALL SELECT run_id, part_id, 'loss' FROM internal.criterion_links WHERE is_in_training)
JOIN internal.part_links USING (run_id, part_id)
ORDER BY run_id, kind, part_id;
