"""The DuckDB file: tables, connections and migration. Knows no protobuf."""
