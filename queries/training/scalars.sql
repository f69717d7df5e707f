-- title: The loss, a metric, the learning rate or a logged number, at one step
-- like: internal.scalar_links
-- column: step | The step, from 0. A validation has that of the batch before it.
-- column: value | In training, that of the batch and not Keras's running mean. In validation, that
--   of all its batches.

SELECT r.name AS run, s.run_id, s.step, s.epoch, s.split, s.name, s.value
FROM internal.scalar_links AS s JOIN internal.runs AS r USING (run_id);
