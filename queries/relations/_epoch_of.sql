-- title: The epoch that a step lies in. Only Keras's own steps have one
-- param: epochs BIGINT[][] | Those of the run.
-- param: step BIGINT | The step.
-- param: step_source VARCHAR | How it is known.

if($step_source = 'recorded', [e[3] FOR e IN $epochs IF $step BETWEEN e[1] AND e[2]][1], NULL)
