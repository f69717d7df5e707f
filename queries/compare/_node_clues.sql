-- title: What each node may be known by in another run, and how much each clue weighs

WITH firsts AS (
    SELECT run_id, node_id,
           min_by(hash(element_count, neg_count, pos_count), tensor_id)
               FILTER (pos_count IS NOT NULL) AS counts,
           min_by(hash(element_count, min_value, max_value), tensor_id)
               FILTER (min_value IS NOT NULL) AS extremes
    FROM internal.node_firsts($run_ids) WHERE slot = 0 GROUP BY run_id, node_id
), described AS (
    SELECT n.*, f.counts, f.extremes,
           regexp_replace(n.op_name, '(?:_\d+)+(/|$)', '\1', 'g') AS stem,
           if(n.is_automatic, NULL, regexp_replace(n.code, '\s+|#[^''"]*$', '', 'g')) AS text,
           row_number() OVER (twins ORDER BY n.node_id) AS twin_number,
           row_number() OVER (equal_twins ORDER BY n.node_id) AS equal_number,
           row_number() OVER (same_line ORDER BY n.node_id) AS number_in_line,
           count(*) OVER same_line AS count_in_line
    FROM query_table($nodes) AS n LEFT JOIN firsts AS f USING (run_id, node_id)
    WINDOW twins AS (PARTITION BY n.run_id, n.context),
           equal_twins AS (PARTITION BY n.run_id, n.context, f.extremes),
           same_line AS (PARTITION BY n.run_id, n.node_type, n.is_gradient, n.code)
), listed AS (
    SELECT run_id, node_id, node_type, is_gradient, [
        internal.clue('structure', 8, if(coalesce(upstream, downstream) IS NULL, NULL, context), 0),
        internal.clue('structure', 3, upstream, 0),
        internal.clue('structure', 3, downstream, 0),
        internal.clue('structure', 2, if(coalesce(upstream, downstream) IS NULL, NULL, nearby), 0),
        internal.clue('function', 2, upstream, function_name),
        internal.clue('function', 2, downstream, function_name),
        internal.clue('source', 3, text, nearby),
        internal.clue('source', 2, if(upstream IS NULL, NULL, text), input_types),
        internal.clue('source', 3, if(count_in_line > 4, NULL, text),
                      (number_in_line, count_in_line, if(upstream IS NULL, nearby, NULL))),
        -- Values tell apart ops that are built alike. Two constants may well swap theirs.
        internal.clue('values', 3, if(node_type = 'Const', NULL, extremes), 0),
        internal.clue('values', 4, extremes, context),
        internal.clue('values', 2, extremes, text),
        internal.clue('values', 3, counts, context),
        internal.clue('order', 3, extremes, (context, equal_number, text)),
        internal.clue('name', 1, if(node_type = 'Placeholder' AND NOT regexp_matches(op_name, '/|Placeholder'),
                                    op_name, NULL), function_name),  -- An argument's own name.
        internal.clue('name', 1, stem, (function_name, nearby, text)),
        internal.clue('name', 1, op_name, (function_name, nearby, iteration)),
        internal.clue('order', 1, twin_number, (context, if(nearby = input_types, text, NULL)))
    ] AS clues
    FROM described
), spread AS (
    SELECT *, unnest(clues) AS c, generate_subscripts(clues, 1) AS number FROM listed
)
SELECT run_id, node_id, c.evidence, c.weight, hash(number, node_type, is_gradient, c.clue) AS clue
FROM spread
WHERE c.clue IS NOT NULL;
