-- title: The attributes of an op, such as its strides or its padding
-- use: To see how an op was set up. Only `tfdbg-sql record` notes them.
-- param: line INTEGER = NULL | Only the op made at this line.
-- column: attribute | Its name in TensorFlow's definition of the op.
-- column: value | Its value as text; a list is JSON. An eager op has a row for each that it had.

WITH described AS (
    SELECT op_id, attributes FROM internal.op_notes($run)
    UNION
    SELECT o.op_id, a.value -> 'attributes'
    FROM internal.annotations AS a
    JOIN internal.stacks AS s
        ON s.run_id = a.run_id AND s.frame_ids = if(a.kind = 'eager_op', a.value ->> '$.stack[*]', NULL)
    JOIN internal.op_links AS o
        ON o.run_id = a.run_id AND o.stack_id = s.stack_id AND o.op_type = a.key AND o.kind = 'eager'
    WHERE a.run_id = internal.run_named($run) AND a.kind = 'eager_op'
),
listed AS (
    SELECT op_id, unnest(json_keys(attributes)) AS attribute, unnest(attributes ->> '$.*') AS value
    FROM described
)
SELECT DISTINCT o.op_name, o.op_type, o.file_path, o.line, l.attribute, l.value, o.op_id
FROM listed AS l JOIN internal.ops_of($run) AS o USING (op_id)
WHERE internal.is_op(o.op_name, $op) AND ($line IS NULL OR o.line = $line)
ORDER BY o.op_id, l.attribute, l.value;
