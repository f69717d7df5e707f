-- title: The tensors of one run

SELECT t.* FROM main.tensors AS t WHERE t.run_id = internal.run_named($run);
