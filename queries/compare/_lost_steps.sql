-- title: Whether TensorFlow's default buffer dropped the executions by which a run's steps are counted

$run_id IN (
    SELECT r.run_id FROM internal.runs AS r
    WHERE r.execution_count = 1000 AND r.run_id NOT IN (
        SELECT c.run_id FROM internal.counter_links AS c WHERE c.step_source = 'recorded'));
