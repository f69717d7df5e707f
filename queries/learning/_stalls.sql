-- title: The symptoms of a run that does not learn, with these further rules
-- param: others VARCHAR[] | Their names.

list_concat(['dead_units', 'saturated_activation', 'vanishing_gradients', 'zero_gradients',
             'unchanged_variable', 'exploding_values', 'flat_loss'], $others::VARCHAR[]);
