-- title: For each candidate that differs, its origin: an op where that can be trusted, or else a signal or a result
-- param: runs VARCHAR | The name of the caller's rows of `pairings`.
-- param: outcomes VARCHAR | That of its rows of `node_outcomes`.
-- param: partings VARCHAR | That of its rows of `partings`.
-- param: ops VARCHAR | That of its rows of `first_causes`.
-- param: signals VARCHAR | That of its rows of `first_signals`.

WITH choices AS MATERIALIZED (
    SELECT r.candidate_id, p.tensor_id AS result_id, p.drift_step, s.split,
           coalesce(NOT p.is_change AND o.is_sudden IS NOT true, false) AS is_drift,
           o.tensor_id IS NOT NULL AND NOT is_drift AND (p.kind IS NULL OR
               -- It must not be an error of rounding that came before the change.
               (p.prior = 0 OR o.is_sudden OR coalesce(o.first_error > p.least_leap, true))
               -- Nor an effect of what the signal shows, in a layer whose own ops have no match.
               AND (r.is_built_alike OR o.is_first)
               -- Outside a layer, one of Keras's ops says less than the signal: it stands at `fit`.
               AND (NOT o.is_library OR s.kind IS NULL OR s.kind = 'output' AND n.phase = 'forward')
               AND coalesce(o.wall_time < s.begun_at OR o.op_id <= s.op_id AND NOT s.is_new, s.op_id IS NULL)) IS true AS is_op
    FROM query_table($runs) AS r
    LEFT JOIN query_table($partings) AS p USING (candidate_id)
    LEFT JOIN query_table($ops) AS o USING (candidate_id)
    LEFT JOIN query_table($signals) AS s USING (candidate_id)
    LEFT JOIN (FROM internal.placed_ops JOIN internal.listed($candidate_ids) USING (run_id)) AS n
        ON (n.run_id, n.op_id) = (r.candidate_id, o.op_id)
    WHERE r.is_aligned
), tensors AS (
    SELECT o.* FROM query_table($ops) AS o JOIN choices USING (candidate_id) WHERE is_op
    UNION ALL BY NAME
    SELECT DISTINCT ON (candidate_id) o.* FROM query_table($outcomes) AS o JOIN choices AS c USING (candidate_id)
    ANTI JOIN query_table($signals) USING (candidate_id)
    WHERE NOT is_op AND o.tensor_id = c.result_id AND o.difference IS NOT NULL
), places AS (
    SELECT candidate_id, op_id, counter_id, device_name, confidence,
           -- An op that replaces another has done so from the start, whenever counts first show it.
           coalesce(unseen_since.step, step) AS step, coalesce(unseen_since.iteration, iteration) AS iteration,
           coalesce(unseen_since.tensor_id, tensor_id) AS tensor_id,
           coalesce(unseen_since.baseline_tensor_id, baseline_tensor_id) AS baseline_tensor_id,
           if(unseen_since.tensor_id < tensor_id, 'op', difference) AS difference
    FROM tensors
    UNION ALL BY NAME
    SELECT s.candidate_id, s.op_id, s.counter_id, 1.0 AS confidence, s.step, s.iteration, s.tensor_id, s.baseline_tensor_id,
           if(s.is_new, 'layer', s.difference) AS difference, s.kind AS signal,
           if(s.tensor_id IS NULL, coalesce(s.variable, nullif(s.name, '')), NULL) AS signal_name,
           if(s.tensor_id IS NULL, s.baseline_mean, NULL) AS baseline_value, if(s.tensor_id IS NULL, s.mean, NULL) AS value,
           l.layer, l.layer_path,
           unnest(if(m.line IS NULL, {'file_path': l.file_path, 'line': l.line, 'code': l.code},
                     {'file_path': m.file_path, 'line': m.line, 'code': m.code}))
    FROM query_table($signals) AS s JOIN choices USING (candidate_id)
    LEFT JOIN internal.layer_links AS l ON (l.run_id, l.layer_path) = (s.candidate_id, s.layer_path) AND s.kind <> 'input'
    LEFT JOIN internal.signal_lines AS m ON (m.run_id, m.kind) = (s.candidate_id, s.kind)
    WHERE NOT is_op
)
SELECT p.*, c.split, c.is_drift, if(c.is_drift OR c.drift_step < p.step, c.drift_step, NULL) AS drift_step
FROM places AS p JOIN choices AS c USING (candidate_id);
