-- title: The rows of `figure_links`

SELECT part_id, min(tensor_id) AS tensor_id, min(step) AS first_step, count(*) AS step_count,
       count(DISTINCT digest) AS distinct_count, arg_min(shape, step) AS shape,
       max(element_count) AS element_count, min(min_value) AS min_value, max(max_value) AS max_value,
       avg(min_value) AS usual_min, avg(max_value) AS usual_max,
       sum(step_mean * total) / sum(total) AS mean,
       greatest(sum(mean_square * total) / sum(total) - mean * mean, 0) AS variance,
       1 - sum(zero_count) / sum(total) AS nonzero_share,
       bool_and(min_value = round(min_value) AND max_value = round(max_value)) AS is_whole,
       arg_min(step_mean, step) AS first_mean, arg_min(variance, step) AS first_variance,
       sqrt(arg_min(mean_square, step)) AS first_rms,
       arg_max(step_mean, step) AS last_mean, arg_max(variance, step) AS last_variance,
       sqrt(arg_max(mean_square, step)) AS last_rms
FROM internal.part_steps($run_id)
GROUP BY part_id;
