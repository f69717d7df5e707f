-- title: A bare graph_id event, which TensorFlow declares and never writes
-- column: graph_id | The graph named.

SELECT run_id, wall_time, graph_id, event_step
FROM internal.graph_ids;
