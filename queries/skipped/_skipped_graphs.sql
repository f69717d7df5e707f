-- title: The graphs that never ran, each with the outermost graph around it that did not

WITH RECURSIVE graphs AS MATERIALIZED (FROM internal.graph_runs($run)),
idle AS (
    SELECT *, graph_id IN (SELECT graph_id FROM internal.witnesses($run)) AS has_witness
    FROM graphs WHERE NOT has_run
),
causes AS (
    FROM idle AS g
    WHERE CASE
        WHEN g.role IN ('loop', 'branch') THEN
            g.has_witness AND g.part <> 'cond'
            -- The op that would have run it did run.
            AND (g.control_op_id IN (SELECT control_op_id FROM graphs WHERE has_run)
                 OR g.outer_graph_id IN (SELECT graph_id FROM graphs WHERE has_run AND NOT is_in_session))
        -- TensorFlow's recorder does not trace the backward pass of an outer tape.
        WHEN g.role = 'top' OR starts_with(g.graph_name, '__backward') THEN false
        -- A call from Python has a record, whatever the dtypes.
        ELSE g.has_witness OR g.role = 'function' AND NOT g.may_be_nested
                              AND NOT EXISTS (FROM graphs WHERE has_run AND is_in_session) END
),
within AS (
    SELECT graph_id, graph_id AS cause_id FROM causes
    UNION
    -- A function may also be called from elsewhere than where it was traced.
    SELECT g.graph_id, w.cause_id
    FROM within AS w JOIN idle AS g ON g.outer_graph_id = w.graph_id
    WHERE g.has_witness OR g.role IN ('loop', 'branch')
)
SELECT DISTINCT ON (w.graph_id) w.graph_id, c.graph_name, c.part, c.control_op_id
FROM within AS w JOIN causes AS c ON c.graph_id = w.cause_id
ORDER BY w.graph_id, c.depth;
