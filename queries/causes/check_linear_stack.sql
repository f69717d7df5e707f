-- title: Layers with no activation between them, which add up to one linear map
-- use: A rule of `check`. A bottleneck is spared, and a stack within a model that is not linear is an info.
-- needs: max_value

WITH RECURSIVE layers AS MATERIALIZED (FROM internal.first_products($run) WHERE is_trained),
stacks AS (
    SELECT part_id, part_id AS top_id, subject, subject AS top, is_first, is_hidden, input_width, width,
           NULL::BIGINT AS narrowest, 1 AS depth
    FROM layers WHERE stacked_on_part_id IS NULL
    UNION ALL
    SELECT s.part_id, l.part_id, s.subject, l.subject, s.is_first, l.is_hidden, s.input_width, l.width,
           least(s.narrowest, s.width), s.depth + 1
    FROM stacks AS s JOIN layers AS l ON l.stacked_on_part_id = s.top_id
),
found AS (
    SELECT *, is_first AND NOT is_hidden AND depth = (SELECT count(*) FROM layers) AS is_whole
    FROM stacks WHERE depth > 1 AND narrowest >= least(input_width, width)
    ORDER BY depth DESC, part_id LIMIT 1
)
SELECT p.* EXCLUDE (part_id),
       internal.warning_if(CASE WHEN is_whole AND narrowest >= input_width THEN share > $good_share
                                WHEN is_whole OR depth > 2 THEN share > $flat_share END) AS severity,
       concat_ws(' ', format('There is no activation between the {} layers from {} to {}, so {} one linear map.',
                             depth, subject, top, if(is_whole, 'the whole model is', 'they add up to')),
                 nullif(outcome, ''), 'Give all but the last an activation, such as a ReLU.') AS message,
       ['flat_loss'] AS explains
FROM found JOIN internal.part_places($run) AS p USING (part_id), internal.run_progress($run, p_min_run_steps := $min_run_steps, p_max_growth := $max_growth)
-- Attention and embeddings often have a linear layer before them.
WHERE is_whole OR narrowest >= input_width AND share > $good_share;
