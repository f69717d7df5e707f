"""Runs as Parquet files in a folder or an object store, which many machines can write at once."""

MARKER = "tfdbg-lake.json"  # The file that makes a folder a lake.
CLAIMS = "_claims"  # The folder that tells a lake that has lost that file.
