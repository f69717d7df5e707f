-- title: The edges in the steps near a tensor's own, each once in either direction
-- param: start BIGINT | The tensor.
-- param: back INTEGER | How many steps back to look.
-- param: ahead INTEGER | How many ahead.

WITH anchor AS MATERIALIZED (
    SELECT coalesce(min(step), 0) AS step FROM internal.tensors_of($run) WHERE tensor_id = $start
),
stretch AS MATERIALIZED (
    FROM internal.stretch($run, (SELECT step - $back FROM anchor), (SELECT step + $ahead FROM anchor))
)
SELECT way.direction, if(way.direction > 0, e.source_tensor_id, e.tensor_id) AS near,
       if(way.direction > 0, e.tensor_id, e.source_tensor_id) AS far, e.position, e.kind, e.basis
FROM internal.edges_between($run, (SELECT since FROM stretch), (SELECT until FROM stretch)) AS e,
     (VALUES (-1), (1)) AS way(direction);
