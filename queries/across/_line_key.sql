-- title: What a source line is known by in every run: its file's name and its text
-- param: path VARCHAR | The file, in any checkout.
-- param: line INTEGER | Its number, which serves where the text was not recorded.
-- param: code VARCHAR | Its text.

concat(regexp_extract($path, '[^/\\]*$'), ':', coalesce($code, $line::VARCHAR));
