"""The report of `diff`. The comparing itself is SQL, in queries/compare."""
