"""Alembic's entry point. `tfdbg_sql.store.schema` supplies a connection inside a transaction."""

import duckdb_sqlalchemy.alembic_impl  # noqa: F401  Registers DuckDB with Alembic.
from alembic import context

context.configure(
    connection=context.config.attributes["connection"],
    version_table=context.config.attributes["version_table"],
    version_table_schema="internal",
    version_table_pk=False,
)
context.run_migrations()
