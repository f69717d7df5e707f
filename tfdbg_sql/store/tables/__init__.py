"""The tables of the schema `internal`, as they are today. The public relations are their views."""

from tfdbg_sql.store.tables import (
    bookkeeping,
    comparison,
    dataflow,
    events,
    learning,
    links,
    training,
    verdicts,
)
from tfdbg_sql.store.tables.columns import TABLES

__all__ = [
    "TABLES",
    "bookkeeping",
    "comparison",
    "dataflow",
    "events",
    "learning",
    "links",
    "training",
    "verdicts",
]
