-- title: Of the tensors that differ in one episode, the one that no other can have caused
-- param: differing VARCHAR | The name of the caller's rows of {candidate_id, graph_id, op_id, iteration, wall_time, tensor_id,
--   baseline_tensor_id}, of one episode for each candidate. Further fields are passed on.

-- Ops are built after their inputs, so in each graph the first that differs has none that do.
WITH leaders AS MATERIALIZED (
    SELECT d.*, g.root_graph_id, g.role
    FROM query_table($differing) AS d
    LEFT JOIN internal.graph_links AS g ON g.run_id = d.candidate_id AND g.graph_id = d.graph_id
    QUALIFY row_number() OVER (
        PARTITION BY d.candidate_id, d.graph_id
        ORDER BY d.iteration, d.op_id, d.tensor_id, d.baseline_tensor_id) = 1
)
-- The order of building also ranks a function against its loops and branches. Else time does.
SELECT * FROM leaders AS later
WHERE NOT EXISTS (
    SELECT 1 FROM leaders AS sooner
    WHERE sooner.candidate_id = later.candidate_id AND sooner.op_id < later.op_id
        AND sooner.root_graph_id = later.root_graph_id
        AND (sooner.graph_id = sooner.root_graph_id OR later.graph_id = later.root_graph_id
             AND (sooner.role <> 'function' OR sooner.iteration = 0)))
QUALIFY row_number() OVER (PARTITION BY candidate_id ORDER BY wall_time, tensor_id) = 1;
