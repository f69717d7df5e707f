-- title: In words, why nothing shows whether an op without traces ran
-- param: op_type VARCHAR | The op's type.
-- param: num_outputs INTEGER | How many outputs it has.
-- param: mode VARCHAR | The run's mode, if that leaves out some dtypes.
-- param: doubt VARCHAR | What the recording lacks, if anything.

CASE WHEN $num_outputs = 0 OR internal.is_untraced_op($op_type)
         THEN format('It may have run: {} leaves no trace.', $op_type)
     WHEN $doubt IS NOT NULL THEN 'It left no trace, and may have run all the same. ' || $doubt
     WHEN $mode IS NOT NULL
         THEN format('It left no trace, and may have run all the same: mode {} leaves out some dtypes. '
                     || '`tfdbg-sql record SCRIPT` records them all.', $mode)
     ELSE 'It left no trace, and the dump does not show why.' END;
