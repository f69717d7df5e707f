-- title: For each setting that varies, the values that go best with the failed runs
-- use: To see which setting of a sweep goes with NaNs, exceptions and findings. With few runs one
--   may do so by chance, so read the counts.
-- column: setting | A hyperparameter, or a tag.
-- column: condition | Such as `>= 0.1` or `= SGD`.
-- column: run_count | Runs that meet it.
-- column: failed_count | Those of them that have a first finding in `sweep`, or an exit status.
-- column: other_run_count | Runs that do not meet it.
-- column: other_failed_count | Those of them that failed.
-- column: correlation | Between meeting it and failing: 1 if just these runs failed.

WITH settings AS MATERIALIZED (
    SELECT s.name, coalesce(s.value, 'unset') AS value, try_cast(s.value AS DOUBLE) AS number,
           o.first_finding IS NOT NULL OR coalesce(o.seen LIKE '%exited with%', false) AS has_failed
    FROM internal.varying_settings(p_tag := $tag) AS s JOIN internal.run_outcomes AS o USING (run_id)
),
conditions AS (
    SELECT DISTINCT name, value, number, unnest(if(number IS NULL, ['='], ['>=', '<=', '='])) AS test
    FROM settings
),
tested AS (
    SELECT c.name, c.test, c.value, s.has_failed, coalesce(CASE c.test
        WHEN '=' THEN s.value = c.value WHEN '>=' THEN s.number >= c.number ELSE s.number <= c.number
    END, false) AS is_met
    FROM conditions AS c JOIN settings AS s USING (name)
),
counted AS (
    SELECT name, test, value, count(*) FILTER (is_met) AS run_count,
           count(*) FILTER (is_met AND has_failed) AS failed_count,
           count(*) FILTER (NOT is_met) AS other_run_count,
           count(*) FILTER (NOT is_met AND has_failed) AS other_failed_count,
           round(corr(is_met::INTEGER, has_failed::INTEGER), 3) AS correlation
    FROM tested GROUP BY ALL
)
SELECT name AS setting, test || ' ' || value AS condition, run_count, failed_count, other_run_count,
       other_failed_count, correlation
FROM counted
WHERE correlation > 0 AND isfinite(correlation)
QUALIFY row_number() OVER (PARTITION BY name ORDER BY correlation DESC, test = '=', test, value) = 1
ORDER BY correlation DESC, setting;
