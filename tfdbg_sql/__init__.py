"""A DuckDB warehouse and provenance queries for TensorFlow Debugger V2 dumps."""

import importlib
from typing import TYPE_CHECKING

from tfdbg_sql.errors import TfdbgSqlError, WarehouseLockedError

__all__ = [
    "Compaction",
    "DiffReport",
    "Explanation",
    "FollowUpdate",
    "IngestError",
    "IngestReport",
    "IngestedRun",
    "Place",
    "Result",
    "RowStream",
    "SavedQuery",
    "TfdbgSqlError",
    "Warehouse",
    "WarehouseLockedError",
    "mark_step",
    "record",
]

# Imported on first use: a program that is being recorded must not load DuckDB.
_MODULE_OF = {
    "DiffReport": "tfdbg_sql.analysis.compare.report",
    "Compaction": "tfdbg_sql.store.compaction",
    "FollowUpdate": "tfdbg_sql.api.follow",
    "Explanation": "tfdbg_sql.report.explanation",
    "IngestError": "tfdbg_sql.ingest.report",
    "IngestReport": "tfdbg_sql.ingest.report",
    "IngestedRun": "tfdbg_sql.ingest.report",
    "Place": "tfdbg_sql.report.explanation",
    "Result": "tfdbg_sql.query.results",
    "RowStream": "tfdbg_sql.query.results",
    "SavedQuery": "tfdbg_sql.query.saved",
    "Warehouse": "tfdbg_sql.api.warehouse",
    "mark_step": "tfdbg_sql.record.steps",
}

if TYPE_CHECKING:
    from tfdbg_sql.analysis.compare.report import DiffReport
    from tfdbg_sql.api.follow import FollowUpdate
    from tfdbg_sql.api.warehouse import Warehouse
    from tfdbg_sql.ingest.report import IngestedRun, IngestError, IngestReport
    from tfdbg_sql.query.results import Result, RowStream
    from tfdbg_sql.query.saved import SavedQuery
    from tfdbg_sql.record.block import record
    from tfdbg_sql.record.steps import mark_step
    from tfdbg_sql.report.explanation import Explanation, Place
    from tfdbg_sql.store.compaction import Compaction
else:

    def __getattr__(name: str) -> object:
        if name == "record":  # The package, which can be called.
            return importlib.import_module("tfdbg_sql.record")
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'tfdbg_sql' has no attribute {name!r}")
        return getattr(importlib.import_module(_MODULE_OF[name]), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
