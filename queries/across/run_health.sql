-- title: The health of every run, one row each
-- use: As the first look at a warehouse, or at a sweep. The place is that of the NaN's origin.
-- like: origins
-- column: started_at | When recording began, in UTC.
-- column: tags | The run's labels.
-- column: status | complete, or partial while an ingest of it has not finished.
-- column: step_count | Steps of the function, or eager loop, that has the most.
-- column: nonfinite_count | Those with a NaN or an infinity, harmful or not; NULL if none was checked.

WITH counted AS (
    SELECT run_id, counter_id, max(step) AS last_step, count(*) AS n,
           sum(has_nonfinite::INTEGER) AS bad, min(if(has_nonfinite, step, NULL)) AS bad_step
    FROM (
        SELECT run_id, counter_id, step, has_nonfinite FROM internal.traces
        UNION ALL
        SELECT run_id, k.counter_id, k.step, o.has_nonfinite
        FROM internal.outputs AS o JOIN internal.execution_links AS k USING (run_id, execution_id)
    )
    GROUP BY run_id, counter_id
), totals AS (
    SELECT run_id, max(if(c.step_source = 'element', NULL, last_step)) + 1 AS step_count,
           sum(n)::BIGINT AS tensor_count, sum(bad)::BIGINT AS nonfinite_count,
           min(bad_step) AS first_nonfinite_step
    FROM counted LEFT JOIN internal.counter_links AS c USING (run_id, counter_id)
    GROUP BY run_id
), problems AS (
    SELECT run_id, count(*) AS n FROM main.ingest_problems WHERE severity <> 'info' GROUP BY run_id
)
SELECT r.run, r.started_at, r.mode, r.tags, r.status, t.step_count,
       coalesce(t.tensor_count, 0) AS tensor_count, t.nonfinite_count, t.first_nonfinite_step,
       o.verdict, o.op_type, o.file_path, o.line, o.step, coalesce(p.n, 0) AS problem_count,
       o.layer, o.seen
FROM internal.tagged_runs($tag) AS r
JOIN main.origins AS o USING (run_id)
LEFT JOIN totals AS t USING (run_id)
LEFT JOIN problems AS p USING (run_id)
ORDER BY r.number;
