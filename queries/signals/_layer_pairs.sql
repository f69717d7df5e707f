-- title: Which layer of the baseline each layer of a candidate is

-- A clue that one layer of each run has is a vote for that pair. Keras's own names shift when a
-- layer is added, so they weigh least.
WITH layers AS (
    SELECT l.*, s.shape, len(string_split(layer_path, '/')) AS depth,
           row_number() OVER (PARTITION BY run_id ORDER BY l.position) AS number,
           count(*) OVER (PARTITION BY run_id) AS total
    FROM internal.own_layers(list_append($candidate_ids, $baseline_id)) AS l
    LEFT JOIN (SELECT run_id, layer_path, arg_min(shape[2:], (name, wall_time)) AS shape FROM query_table($series)
               WHERE kind = 'output' GROUP BY ALL) AS s USING (run_id, layer_path)
), clues AS MATERIALIZED (
    SELECT run_id, layer_path, unnest([
        internal.clue('name', 8, if(is_named, layer, NULL), row_number() OVER (PARTITION BY run_id, layer ORDER BY number)),
        internal.clue('path', 4, if(is_named, layer_path, NULL), 0),
        internal.clue('line', 3, code, (layer_class, row_number() OVER (PARTITION BY run_id, layer_class, code ORDER BY number))),
        internal.clue('shapes', 3, layer_class, (shape, row_number() OVER (alike ORDER BY number), count(*) OVER alike)),
        internal.clue('shape', 2, layer_class, (shape, row_number() OVER (alike ORDER BY number))),
        internal.clue('classes', 2, layer_class, (row_number() OVER (akin ORDER BY number), count(*) OVER akin)),
        internal.clue('number', 1, layer, layer_class),
        internal.clue('place', 1, number, (total, depth))
    ], recursive := true)
    FROM layers
    WINDOW akin AS (PARTITION BY run_id, layer_class), alike AS (PARTITION BY run_id, layer_class, shape)
), votes AS (
    SELECT c.run_id AS candidate_id, b.layer_path AS baseline_path, c.layer_path, sum(c.weight) AS score
    FROM clues AS c JOIN clues AS b USING (evidence, clue)
    WHERE b.run_id = $baseline_id AND c.run_id IN (SELECT unnest($candidate_ids))
    GROUP BY ALL
)
SELECT * EXCLUDE (score) FROM votes
QUALIFY row_number() OVER (PARTITION BY candidate_id, baseline_path ORDER BY score DESC, layer_path) = 1
    AND row_number() OVER (PARTITION BY candidate_id, layer_path ORDER BY score DESC, baseline_path) = 1;
