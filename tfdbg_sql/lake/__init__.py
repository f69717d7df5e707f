"""Runs as Parquet files in a folder or an object store, which many machines can write at once."""
