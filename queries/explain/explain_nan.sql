-- title: Where the run's harmful NaN or infinity was born, its path, and what was set aside
-- use: First, when a loss or a weight has gone bad. `tfdbg-sql explain` prints the same.
-- like: origins
-- column: role | origin, input (of the origin), path (from the origin to the harm) or harmless.
--   The origin's row is always there, without a place if the verdict is clean or unknown.
-- column: position | Which input it is, or how far along the path, from 0.
-- column: health | What the tensor held, in words.
-- column: note | For the origin, the reason. Otherwise why it was set aside, or is not known.
-- column: tensor_id | The tensor; NULL for an op that left none.

WITH places AS (FROM internal.place_links WHERE run_id = internal.run_named($run)),
story AS (
    FROM places
    UNION ALL BY NAME
    SELECT 'origin' AS role, 0 AS position WHERE NOT EXISTS (FROM places WHERE role = 'origin')
)
SELECT o.verdict, s.role, s.position, s.op_type, s.op_name, s.step, s.iteration, s.file_path,
       s.line, s.code, s.health, if(s.role = 'origin', o.reason, s.note) AS note, s.device_name,
       s.function_name, s.is_gradient, s.tensor_id, s.op_id, s.layer, s.layer_path, s.layer_class,
       s.phase, s.epoch, s.rows, s.data_rows
FROM story AS s, main.origins AS o
WHERE o.run_id = internal.run_named($run)
ORDER BY list_position(['origin', 'input', 'path', 'harmless'], s.role), s.position, s.tensor_id;
