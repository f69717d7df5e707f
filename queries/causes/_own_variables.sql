-- title: The lines that make the variables which no built-in layer makes

SELECT r.variable_id, p.file_path, p.line, p.code
FROM internal.roles($run) AS r JOIN internal.part_places($run) AS p USING (part_id)
WHERE r.role = 'made';
