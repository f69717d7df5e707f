-- title: The first weights whose data outside training is least like that which they were trained on
-- param: min_values INTEGER | The elements that either must have.

WITH parts AS MATERIALIZED (FROM internal.parts($run)),
uses AS MATERIALIZED (
    SELECT k.part_id, k.variable_id, k.is_in_training, o.subject, o.tensor_id, e.mean, sqrt(e.variance) AS spread,
           e.element_count * e.step_count AS total, i.mean AS met_mean, sqrt(i.variance) AS met_spread
    FROM internal.product_links AS k JOIN parts AS o USING (part_id)
    JOIN parts AS e ON e.part_id = k.entry_part_id JOIN parts AS i ON i.part_id = k.input_part_id
    -- A model is often built on zeros or ones.
    WHERE k.run_id = internal.run_named($run) AND e.min_value < e.max_value AND e.variance > 0 AND total >= $min_values
),
pairs AS (
    SELECT other.part_id, other.subject, other.mean, other.spread, seen.mean AS seen_mean, seen.spread AS seen_spread,
           least(internal.distance(seen.mean, seen.spread, other.mean, other.spread),
                 internal.distance(seen.met_mean, seen.met_spread, other.met_mean, other.met_spread)) AS distance
    FROM uses AS other JOIN uses AS seen USING (variable_id)
    WHERE seen.is_in_training AND NOT other.is_in_training AND other.tensor_id > seen.tensor_id
    QUALIFY row_number() OVER (PARTITION BY other.part_id ORDER BY distance) = 1
)
SELECT part_id, distance,
       format('Outside training, {} is given data with mean {:.3g} and standard deviation {:.3g}. In training that '
              || 'had {:.3g} and {:.3g}. Scale the validation and test data as the training data is scaled.',
              subject, mean, spread, seen_mean, seen_spread) AS message
FROM pairs ORDER BY distance DESC LIMIT 1;
