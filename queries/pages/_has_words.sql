-- title: Whether a text holds every word of a search, in any case. Any does, if there is no search
-- param: text VARCHAR | The text.
-- param: search VARCHAR | Words between spaces, or NULL.

$search IS NULL OR list_bool_and(list_transform(
    string_split(lower($search::VARCHAR), ' '), lambda word: contains(lower($text), word)));
