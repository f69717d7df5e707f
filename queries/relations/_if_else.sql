-- title: What the installer puts for if(), which DuckDB 1.4 cannot read as DuckDB 2 stores it
-- param: test BOOLEAN | The condition.
-- param: yes ANY | The result where it holds.
-- param: no ANY | The result where it is false or NULL.

CASE WHEN $test THEN $yes ELSE $no END;
