"""The tables, in a DuckDB file or a Parquet lake. `base.Store` is the interface of both."""
