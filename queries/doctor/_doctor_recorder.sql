-- title: What `tfdbg-sql record` says of its own work

SELECT said.kind, said.severity, replace(said.message, '{}', n.value) AS message, said.remedy
FROM internal.recorder_notes($run) AS n
JOIN (VALUES
    ('failed', 'recorder_failed', 'warning',
     'The recorder failed, and the rest of the run is not in the dump: {}.',
     'Remove the cause, such as a full disk, and record again.'),
    ('stopped_at_harm', 'stopped_at_harm', 'info',
     'The recorder stopped the program early, as it was asked to: {}.',
     'To see what follows, record without stopping at the first harm.'),
    ('xla_disabled', 'xla_disabled', 'info',
     'The program asked for XLA, which was off while recording. Compiled code rounds differently.',
     'None: the ops inside a compiled function cannot be traced.')
) AS said(key, kind, severity, message, remedy) USING (key);
