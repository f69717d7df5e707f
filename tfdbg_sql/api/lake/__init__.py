"""The commands that fill, copy and query a lake. `store/lake/` has its files."""
