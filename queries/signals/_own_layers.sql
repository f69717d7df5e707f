-- title: The recorded layers of some runs. Keras 2's wrappers of single ops are none

FROM internal.layer_links JOIN internal.listed($run_ids) USING (run_id)
WHERE basis = 'recorded'
  AND layer_class NOT IN ('InputLayer', 'TFOpLambda', 'SlicingOpLambda', 'InstanceMethod', 'InstanceProperty');
