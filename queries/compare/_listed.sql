-- title: The ids of some runs, as rows. From a join with them DuckDB knows how few rows it gets, and sizes its work by that

SELECT DISTINCT unnest($run_ids) AS run_id;
