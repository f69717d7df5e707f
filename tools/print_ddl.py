"""Print the DDL of today's tables, to paste into a migration.

usage: python tools/print_ddl.py [TABLE]...
"""

import sys

from sqlalchemy import Table

from tfdbg_sql.store.sql_text import quote
from tfdbg_sql.store.tables.metadata import METADATA


def ddl(table: Table) -> str:
    columns = ",\n".join(f'    "{column.name}" {column.type}' for column in table.columns)
    comments = [
        f"COMMENT ON COLUMN {table.fullname}.{column.name} IS {quote(column.comment or '')};"
        for column in table.columns
    ]
    return "\n".join(
        [
            f"CREATE TABLE {table.fullname} (\n{columns}\n);",
            f"COMMENT ON TABLE {table.fullname} IS {quote(table.comment or '')};",
            *comments,
        ]
    )


if __name__ == "__main__":
    wanted = sys.argv[1:]
    print("\n\n".join(ddl(t) for t in METADATA.tables.values() if not wanted or t.name in wanted))
