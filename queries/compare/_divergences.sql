-- title: The rows of `verdicts`, in one statement. `diff` keeps each of these parts for its other questions
-- param: known BIGINT[] = NULL | As for `node_outcomes`.

WITH series AS MATERIALIZED (FROM internal.signals(list_append($candidate_ids, $baseline_id))),
layers AS MATERIALIZED (FROM internal.layer_pairs($baseline_id, $candidate_ids, 'series')),
signals AS MATERIALIZED (
    FROM internal.signal_pairs($baseline_id, $candidate_ids, 'series', 'layers', p_rtol := $rtol, p_atol := $atol)),
matched_outputs AS (FROM internal.compared_outputs($baseline_id, $candidate_ids)),
compared AS (FROM internal.tensor_pairs($baseline_id, $candidate_ids, 'matched_outputs', p_rtol := $rtol, p_atol := $atol)),
tallies AS (FROM internal.node_tallies('compared'))
FROM internal.verdicts(
    $baseline_id, $candidate_ids, 'series', 'layers', 'signals', 'tallies', p_known := $known, p_rtol := $rtol, p_atol := $atol);
