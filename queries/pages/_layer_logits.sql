-- title: The logits of each layer whose last softmax or sigmoid never ran, since the loss takes those instead
-- param: split VARCHAR | train, evaluate, predict or call.
-- column: returning_path | That layer. A layer before it may have made the logits.
-- column: activation | The type of the op that never ran.

WITH ops AS MATERIALIZED (FROM internal.ops_of($run)),
edges AS MATERIALIZED (FROM internal.edge_links WHERE run_id = internal.run_named($run)),
skipped AS (
    SELECT DISTINCT k.layer_path AS returning_path, o.op_type AS activation, e.source_op_id, e.source_slot
    FROM internal.signal_links AS k JOIN ops AS o USING (op_id) JOIN edges AS e USING (op_id)
    WHERE k.run_id = internal.run_named($run) AND k.kind = 'output' AND k.split = $split
      AND internal.is_squashing_op(o.op_type)
      AND op_id IN (SELECT op_id FROM internal.noted_ops($run) WHERE kind = 'unused')
      AND e.source_op_id IN (SELECT source_op_id FROM edges JOIN ops USING (op_id) WHERE phase = 'loss')
)
SELECT t.*, s.returning_path, s.activation
FROM skipped AS s JOIN internal.tensors_of($run) AS t ON t.op_id = s.source_op_id AND t.output_slot = s.source_slot;
