-- title: Whether a run has traces of integers and booleans too

(SELECT mode IN ('FULL_TENSOR', 'NO_TENSOR') FROM internal.runs WHERE run_id = internal.run_named($run))
OR EXISTS (FROM internal.recorder_notes($run) WHERE key = 'mode' AND value = 'FULL_NUMERICS');
