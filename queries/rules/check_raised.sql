-- title: The program ended with an exception
-- use: A rule of `check`, so that a run which died cannot pass.

WITH died AS (FROM main.origins WHERE run_id = internal.run_named($run) AND error_type IS NOT NULL)
SELECT op_type, op_name, step, iteration, device_name, file_path, line, code, tensor_id,
       'error' AS severity, reason AS message, layer, layer_path, layer_class, phase, epoch
FROM died WHERE verdict = 'raised'
UNION ALL BY NAME
SELECT 'error' AS severity,
       format('After the NaN or infinity, the program ended with {}: {}', error_type, error_message) AS message
FROM died WHERE verdict <> 'raised';
