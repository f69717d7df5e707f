-- title: The rows of `weight_links` of some runs, each with its split

SELECT *, internal.training_split(epoch, count(epoch) OVER (PARTITION BY run_id) > 0) AS split
FROM internal.weight_links JOIN internal.listed($run_ids) USING (run_id);
