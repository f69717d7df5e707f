-- title: A layer or a tf.Module that ran. A shared one has a row for each path to it
-- like: internal.layer_links

SELECT r.name AS run, l.run_id, l.layer, l.layer_path, l.layer_class, l.config, l.file_path, l.line,
       l.position, l.basis
FROM internal.layer_links AS l JOIN internal.runs AS r USING (run_id);
