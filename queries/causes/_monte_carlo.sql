-- title: Whether a run samples its predictions under dropout. One row
-- param: min_samples INTEGER | The passes over one input that show it.
-- column: may_be_sampled | A watched run does not show how often an input is passed.

WITH drops AS MATERIALIZED (FROM internal.flag_uses($run) WHERE role = 'dropout_in_prediction')
SELECT EXISTS (FROM drops AS d JOIN internal.parts($run) AS given ON given.part_id = d.other_part_id
               WHERE given.step_count >= $min_samples * given.distinct_count)
       -- Passes within one step are parts of their own.
       OR EXISTS (SELECT 1 FROM drops WHERE step_count > 0 GROUP BY layer_path, line HAVING count(*) >= $min_samples)
           AS is_sampled,
       EXISTS (FROM drops) AND internal.run_named($run) IN (FROM internal.sampled_runs) AS may_be_sampled;
