-- title: An output of a Keras layer in one traced step. Validation is left out
-- like: tensors
-- column: position | Which of the layer's outputs it is, from 0.
-- column: layer | The layer that returned it.

SELECT t.run, t.run_id, t.step, t.epoch, o.layer, o.layer_path, o.layer_class, o.position, t.dtype,
       t.shape, t.element_count, t.has_nonfinite, t.nan_count, t.pos_inf_count, t.neg_inf_count,
       t.neg_count, t.zero_count, t.pos_count, t.min_value, t.max_value, t.mean, t.variance,
       t.projection, t.iteration, t.tensor_id
FROM internal.layer_outputs AS o JOIN main.tensors AS t USING (run_id, op_id, output_slot);
