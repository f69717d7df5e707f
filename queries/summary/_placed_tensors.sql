-- title: The tensors of a run, with each gradient at the line of its forward op
-- param: run RUN | The run.

SELECT t.* REPLACE (
    if(t.forward_line IS NULL, t.file_path, t.forward_file_path) AS file_path,
    if(t.forward_line IS NULL, t.code, t.forward_code) AS code,
    coalesce(t.forward_line, t.line) AS line)
FROM internal.tensors_of($run) AS t;
