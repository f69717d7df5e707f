-- title: The id of a run. A wrong name is an error, since no rows would read as good news
-- param: run VARCHAR | The run's name.

-- The columns are renamed so that they cannot capture a caller's argument.
coalesce(
    (SELECT known_id FROM (SELECT run_id AS known_id, name AS known_name FROM internal.runs)
     WHERE known_name = $run),
    error(concat('no run is named ', $run, '; FROM runs lists them')));
