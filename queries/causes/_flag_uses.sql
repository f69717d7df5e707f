-- title: The dropouts and batch normalisations of a run, each in the mode that its role names

SELECT r.role, r.other_part_id, p.* FROM internal.roles($run) AS r JOIN internal.parts($run) AS p USING (part_id)
WHERE contains(r.role, 'dropout') OR contains(r.role, 'norm');
