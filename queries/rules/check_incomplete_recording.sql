-- title: A dump that is empty, cut, damaged or evicted
-- use: A rule of `check`, so that a broken recording cannot pass for a healthy run.

SELECT file_path, line, severity, message || ' ' || remedy AS message
FROM main.doctor($run)
WHERE severity <> 'info' AND kind <> 'unsure_steps'
ORDER BY severity, kind, message;
