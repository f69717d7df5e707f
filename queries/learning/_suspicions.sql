-- title: The symptoms, and the rules that warn only because the run does not learn

internal.stalls(['input_scale', 'initialization', 'regularization', 'learning_rate', 'linear_stack']);
