-- title: For each candidate, the first of its model's ends and its results that differs, and whether by drift
-- param: outcomes VARCHAR | The name of the caller's rows of `node_outcomes`.
-- param: edited VARCHAR | That of the candidates with a changed setting, whose effect may be as small as drift.
-- column: is_change | Whether the error leaps there. If it never does, this is where it passes the tolerance.
-- column: least_leap | The error from which on it counts as a leap, at that time.
-- column: drift_step | Where drift passes the tolerance, if it does so before any leap.

WITH steps AS (
    SELECT candidate_id, split, step, bool_or(is_no_rounding) AS is_no_rounding,
           max(max(internal.rounding(dtype))) OVER (PARTITION BY candidate_id) AS rounding
    FROM query_table($signals) GROUP BY candidate_id, split, step
), ends AS (
    SELECT t.*, kind, layer_path, name, begun_at, ended_at, rank, op_id, tensor_id, difference, error, is_slight
    FROM query_table($signals) AS s
    JOIN steps AS t ON t.candidate_id = s.candidate_id AND t.split = s.split AND t.step IS NOT DISTINCT FROM s.step
    WHERE is_end
    UNION ALL BY NAME
    SELECT candidate_id, 'result' AS kind, compared_step AS step, compared_at AS begun_at, episode_at AS ended_at,
           99 AS rank, op_id, if(difference IS NULL, NULL, tensor_id) AS tensor_id, difference, is_slight,
           if(difference IN ('values', 'statistics') AND internal.is_float(dtype) OR difference IS NULL, error, 1) AS error,
           internal.rounding(compared_dtype) AS rounding, NOT internal.is_float(compared_dtype) AS is_discrete
    FROM query_table($outcomes) WHERE is_result
), course AS (
    SELECT *, row_number() OVER timeline AS number, count(difference) OVER before > 0 AS has_parted,
           coalesce(max(CASE WHEN is_discrete THEN 0 WHEN is_slight THEN least(error, 1e-6) ELSE error END) OVER before, 0) AS prior,
           greatest(if(rounding > 0, rounding, 1e-5), if(kind = 'rate', 0, 30 * prior), CASE WHEN prior > 0 AND step > 0 THEN
               -- A unit at the edge of a ReLU may fall on either side, and Adam scales up the error of a small gradient.
               CASE kind WHEN 'gradient' THEN 0.05 WHEN 'update' THEN 1e-3 END END) AS least_leap
    FROM ends
    WINDOW timeline AS (PARTITION BY candidate_id ORDER BY begun_at, step, rank, error DESC),
           before AS (timeline ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
), leaps AS (
    -- A leap may stay within a wide tolerance. What follows from it is no drift either.
    SELECT *, bool_or(coalesce(
               difference IN ('dtype', 'shape', 'nonfinite') OR difference IS NOT NULL AND is_no_rounding
               OR coalesce(error, if(difference IS NULL, 0, 1)) > least_leap AND (difference IS NOT NULL OR NOT is_slight)
                  -- Once numbers have drifted, a class may flip.
                  AND NOT (has_parted AND (is_discrete OR kind = 'metric') IS true), false)
           ) OVER (PARTITION BY candidate_id ORDER BY number) OR candidate_id IN (FROM query_table($edited)) AS is_change
    FROM course
)
SELECT * EXCLUDE (rounding, is_no_rounding, is_discrete, is_slight, has_parted, error, number),
       if(has_parted OR NOT is_change, arg_min(step, number) OVER (PARTITION BY candidate_id), NULL) AS drift_step
FROM leaps WHERE difference IS NOT NULL
QUALIFY row_number() OVER (PARTITION BY candidate_id ORDER BY NOT is_change, number) = 1;
