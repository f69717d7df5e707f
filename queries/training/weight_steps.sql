-- title: What a Keras optimizer did to one variable in one traced step
-- like: internal.weight_links

SELECT r.name AS run, w.run_id, w.step, w.epoch, w.layer, w.variable, w.weight_norm, w.gradient_norm,
       w.update_norm, w.layer_path, w.layer_class, w.variable_id
FROM internal.weight_links AS w JOIN internal.runs AS r USING (run_id);
