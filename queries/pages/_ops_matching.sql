-- title: The ops whose name, type, layer, place or source text holds every word of a search
-- param: search VARCHAR | Words, or NULL.

SELECT o.*
FROM internal.ops_of($run) AS o
WHERE internal.has_words(
    concat_ws(' ', o.op_name, o.op_type, o.layer_path, o.layer_class, o.file_path || ':' || o.line, o.code), $search);
