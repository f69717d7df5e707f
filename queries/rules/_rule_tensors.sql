-- title: The tensors of a run, with the sizes that the rules compute on

SELECT *, greatest(abs(min_value), abs(max_value)) AS magnitude,
       sqrt(greatest(variance, 0) + mean * mean) AS rms
FROM internal.op_tensors WHERE run_id = internal.run_named($run);
