-- title: The findings of doctor that can mean that part of the run is missing or misplaced
-- param: run RUN | The run.

FROM internal.doctor_empty($run)
UNION ALL BY NAME FROM internal.doctor_damaged($run)
UNION ALL BY NAME FROM internal.doctor_partial_ingest($run)
UNION ALL BY NAME FROM internal.doctor_killed($run)
UNION ALL BY NAME FROM internal.doctor_evicted($run)
UNION ALL BY NAME FROM internal.doctor_unsure_steps($run)
UNION ALL BY NAME FROM internal.doctor_recorder($run)
UNION ALL BY NAME FROM internal.doctor_xla($run)
UNION ALL BY NAME FROM internal.doctor_untraced($run)
UNION ALL BY NAME FROM internal.doctor_workers($run);
