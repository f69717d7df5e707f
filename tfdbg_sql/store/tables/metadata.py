"""The tables as SQLAlchemy's, for tests and new migrations. Importing that is slow."""

from typing import Any

from sqlalchemy import Column, MetaData, Table
from sqlalchemy.types import UserDefinedType

from tfdbg_sql.store.tables import TABLES


class DuckType(UserDefinedType[Any]):
    """A type as DuckDB spells it."""

    cache_ok = True

    def __init__(self, spelling: str) -> None:
        self.spelling = spelling

    def get_col_spec(self, **_: Any) -> str:
        return self.spelling


METADATA = MetaData(schema="internal")
for name, (comment, fields) in TABLES.items():
    columns = (Column(field, DuckType(type_), comment=meaning) for field, type_, meaning in fields)
    Table(name, METADATA, *columns, comment=comment)
