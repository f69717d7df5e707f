-- title: A run's row of `origins`, with the function that counts its step. Keras gives validation's the name of training's

SELECT o.* REPLACE (coalesce(t.function_name, o.function_name) AS function_name)
FROM main.origins AS o LEFT JOIN internal.tensors_of($run) AS t USING (tensor_id)
WHERE o.run = $run;
