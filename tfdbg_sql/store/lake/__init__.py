"""Runs as Parquet files in a folder or an object store, which many machines can write at once."""

MARKER = "tfdbg-lake.json"  # The file that makes a folder a lake.
