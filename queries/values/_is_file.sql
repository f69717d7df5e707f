-- title: Whether a path is, or ends in, the one asked for. Any is, if none was asked for
-- param: path VARCHAR | A recorded path, of any system.
-- param: wanted VARCHAR | Its last parts, or NULL.

$wanted IS NULL OR $path = $wanted
OR ends_with(replace($path, '\', '/'), '/' || replace($wanted::VARCHAR, '\', '/'));
