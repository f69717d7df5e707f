-- title: A trainable variable that no gradient reaches
-- use: A rule of `check`, placed at the op that cuts it. Frozen layers, and a network that is copied from
--   another, are spared.
-- needs: max_value

WITH parts AS MATERIALIZED (FROM internal.parts($run)),
cuts AS (
    SELECT r.role, min(r.part_id) AS read_id, min(r.other_part_id) AS cut_id, count(DISTINCT r.variable_id) AS variable_count,
           arg_min(coalesce('`' || v.layer || '`', '`' || n.name || '`', 'a variable'), r.part_id) AS owner,
           count(DISTINCT coalesce(v.layer_path, r.variable_id::VARCHAR)) AS owner_count
    FROM internal.roles($run) AS r JOIN parts AS v USING (part_id)
    LEFT JOIN internal.name_links AS n ON n.run_id = internal.run_named($run) AND n.variable_id = r.variable_id
    WHERE r.role IN ('cut', 'untaped', 'detached', 'unused', 'left_out')
    GROUP BY r.role, r.other_part_id
)
SELECT p.* EXCLUDE (part_id) REPLACE (coalesce(v.layer, p.layer) AS layer, coalesce(v.layer_path, p.layer_path) AS layer_path,
                                      coalesce(v.layer_class, p.layer_class) AS layer_class),
       internal.warning_if(CASE WHEN c.role IN ('left_out', 'unused') THEN g.share > $flat_share
                                WHEN c.role = 'detached' THEN g.share > $good_share ELSE true END) AS severity,
       format('No gradient reaches {}{}: ', c.owner, if(c.owner_count > 1, format(' and {} more', c.owner_count - 1), ''))
       || CASE c.role
           WHEN 'cut' THEN format('every way to the loss goes through this {}, which has no slope. {}', p.op_type,
                                  if(p.op_type = 'StopGradient', 'Remove it, or else set trainable=False.',
                                     'Use an op that has one, or pass the gradient straight through.'))
           WHEN 'untaped' THEN 'a part of the way to the loss is computed outside the tape, or the tape does not watch it. Move it inside.'
           WHEN 'unused' THEN 'the loss does not depend on it. Use its output, or else set trainable=False.'
           WHEN 'detached' THEN 'the loss does not depend on it through TensorFlow''s ops. Use its output, and '
                                || 'do not pass that through numpy.'
           ELSE 'it is trainable and the prediction depends on it, but the tape is never asked for its gradient. '
                || 'Add it to the list of variables.' END AS message,
       internal.suspicions() AS explains
FROM cuts AS c JOIN parts AS v ON v.part_id = c.read_id
JOIN internal.part_places($run) AS p ON p.part_id = coalesce(c.cut_id, c.read_id), internal.run_progress($run, p_min_run_steps := $min_run_steps) AS g
UNION ALL BY NAME FROM internal.unnoted_tape($run)
ORDER BY severity DESC, message;
