"""The tables of the schema `internal`, as they are today. The public relations are views on them.

Importing this imports SQLAlchemy, which is slow: it serves tests, docs and new migrations, and no
command needs it.
"""

from tfdbg_sql.store.tables import bookkeeping, comparison, dataflow, events, links, verdicts
from tfdbg_sql.store.tables.columns import METADATA

__all__ = ["METADATA", "bookkeeping", "comparison", "dataflow", "events", "links", "verdicts"]
