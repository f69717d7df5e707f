-- title: The edges between the tensors of a stretch of a run
-- param: run RUN | The run.
-- param: since DOUBLE | The earliest wall time.
-- param: until DOUBLE | The latest.

FROM internal.graph_edges($run, $since, $until)
UNION FROM internal.eager_edges($run, $since, $until)
UNION FROM internal.variable_edges($run, $since, $until)
UNION FROM internal.element_edges($run);
