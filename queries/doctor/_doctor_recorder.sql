-- title: What `tfdbg-sql record` says of its own work

SELECT said.kind, said.severity, replace(said.message, '{}', n.value) AS message, said.remedy
FROM internal.recorder_notes($run) AS n
JOIN (VALUES
    ('failed', 'recorder_failed', 'warning',
     'The recorder failed, and the rest of the run is not in the dump: {}.',
     'Remove the cause, such as a full disk, and record again.'),
    ('training_failed', 'training_failed', 'info',
     'From some step on, losses, norms and settings were not noted: {}.',
     'This is a bug in tfdbg-sql, so please report it.'),
    ('stopped_at_harm', 'stopped_at_harm', 'info',
     'The recorder stopped the program early, as it was asked to: {}.',
     'To see what follows, record without stopping at the first harm.'),
    ('sampled', 'sampled', 'info',
     'Only some steps were traced. In the others, only results and variables were watched.',
     'The saved query watched_results has their scalars. For all tensors, record without --watch and --every.'),
    ('untraced_pipeline', 'sampled', 'info',
     'The functions of its tf.data pipelines were not traced.',
     'For their tensors, record without --watch and --every.'),
    ('unwatched', 'unwatched', 'info',
     'This could not be watched, and was recorded in full: {}.',
     'Put the step, with its gradients, in a tf.function, and make its iterator outside.'),
    ('replay_differs', 'replay_differs', 'info',
     'A step drew other random numbers or gave other results when it was run again to be traced, so its tensors are only like the program''s.',
     'Record without --watch and --every, or draw from a tf.random.Generator.'),
    ('loop_cut', 'loop_cut', 'warning',
     'The loops of the compiled function {} made more traces than its log holds, so their later turns are missing.',
     'Record a shorter loop, or set jit_compile=False.'),
    ('untraceable', 'untraceable', 'warning',
     '{} could not be traced, and ran as it is: its results show, but not the ops inside.',
     'Set jit_compile=False, and record again.'),
    ('xla_disabled', 'xla_disabled', 'info',
     'The program asked for XLA, which was off while recording. Compiled code rounds differently.',
     'Record it anew in another mode than FULL_TENSOR, and outside a Session: then it stays compiled.')
) AS said(key, kind, severity, message, remedy) USING (key)
WHERE key <> if(internal.run_named($run) IN (FROM internal.sampled_runs), 'untraced_pipeline', 'sampled')
UNION ALL
SELECT 'exception', if(a.value = 'KeyboardInterrupt', 'warning', 'info'), format('The program ended with {}.', a.value),
       '`tfdbg-sql explain` says where, and the relation annotations has its whole message.'
FROM internal.annotations AS a
WHERE a.run_id = internal.run_named($run) AND (a.kind, a.key) = ('error', 'type');
