-- title: For each weight, the product in which training first uses it, and the sizes of that step
-- column: gain | The root mean square of its result over that of its input.

WITH parts AS MATERIALIZED (FROM internal.parts($run))
SELECT k.* EXCLUDE (run_id), o.subject, o.tensor_id, i.first_rms AS input_rms, o.first_rms AS output_rms,
       o.first_rms / nullif(i.first_rms, 0) AS gain, i.shape[-1] AS input_width, o.shape[-1] AS width
FROM internal.product_links AS k
JOIN parts AS o USING (part_id)
LEFT JOIN parts AS i ON i.part_id = k.input_part_id
WHERE k.run_id = internal.run_named($run) AND k.is_in_training AND o.tensor_id IS NOT NULL
QUALIFY row_number() OVER (PARTITION BY k.variable_id ORDER BY o.tensor_id) = 1;
