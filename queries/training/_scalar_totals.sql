-- title: Each scalar of each run and split, from first to last

SELECT run_id, split, name, count(*) AS value_count, min(step) AS first_step, max(step) AS last_step,
       first(value ORDER BY step, epoch) AS first_value, last(value ORDER BY step, epoch) AS last_value,
       min(value) FILTER (isfinite(value)) AS min_value, max(value) FILTER (isfinite(value)) AS max_value
FROM internal.scalar_links
GROUP BY ALL;
