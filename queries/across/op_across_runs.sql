-- title: One op through the runs
-- use: To compare the loss, or any op, over a sweep. Where edits renumber ops, see line_across_runs.
-- column: file_path | The user's file; for a gradient op, that of its forward op.
-- column: nonfinite_count | Those with a NaN or an infinity; NULL if none was checked.
-- column: min_value | The smallest finite element of any of its tensors.
-- column: max_value | The largest.
-- column: last_value | Its last value, if it has one element.

SELECT * FROM internal.op_totals($tag, $op, NULL, NULL, NULL);
