-- title: The error of a run's worst evaluation at its end, as a share of a constant guess's. One row

SELECT max(share) AS share FROM (
    SELECT arg_max(error / chance, step) AS share FROM internal.criterion_errors(internal.run_named($run))
    WHERE NOT is_in_training GROUP BY part_id);
