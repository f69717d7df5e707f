-- title: The settings, versions and layers' configs that differ between two runs
-- use: To see what was changed, in the terms in which it was set.
-- column: layer | The candidate's layer; NULL for a setting of the run.
-- column: name | As in `hyperparameters`, or a key of the layer's config.
-- column: before | Its value in the baseline; NULL if that has none.
-- column: after | That in the candidate.

WITH series AS (FROM internal.signal_tensors([internal.run_named($baseline), internal.run_named($candidate)])),
layers AS (FROM internal.layer_pairs(internal.run_named($baseline), [internal.run_named($candidate)], 'series'))
FROM internal.changed_settings(internal.run_named($baseline), internal.run_named($candidate), 'layers');
