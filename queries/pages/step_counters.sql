-- title: What counts steps in a run: each outermost function, and the code outside them
-- use: To see which steps were recorded, and to choose the function of a heat_map.

SELECT t.function_name, min(t.step) AS first_step, max(t.step) AS last_step,
       count(*) AS tensor_count, count(*) FILTER (t.has_nonfinite) AS nonfinite_count
FROM internal.tensors_of($run) AS t
WHERE t.step IS NOT NULL
GROUP BY t.function_name
ORDER BY tensor_count DESC, t.function_name;
