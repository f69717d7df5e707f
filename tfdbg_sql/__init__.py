"""A DuckDB warehouse and provenance queries for TensorFlow Debugger V2 dumps."""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING, Any

# Imported on first use: a program that is being recorded must not load DuckDB.
_NAMES = {
    "api.follow": ["FollowUpdate"],
    "api.warehouse": ["Warehouse"],
    "errors": ["TfdbgSqlError", "WarehouseLockedError"],
    "ingest.report": ["IngestError", "IngestReport", "IngestedRun"],
    "query.results": ["Result", "RowStream"],
    "query.saved": ["SavedQuery"],
    "record.steps": ["mark_step"],
    "report.diff": ["DiffReport"],
    "report.explanation": ["Explanation", "Place"],
    "store.compaction": ["Compaction"],
}
_MODULE_OF = {name: module for module, names in _NAMES.items() for name in names}

if TYPE_CHECKING:
    from tfdbg_sql.api.follow import FollowUpdate as FollowUpdate
    from tfdbg_sql.api.recording import record as record
    from tfdbg_sql.api.warehouse import Warehouse as Warehouse
    from tfdbg_sql.errors import TfdbgSqlError as TfdbgSqlError
    from tfdbg_sql.errors import WarehouseLockedError as WarehouseLockedError
    from tfdbg_sql.ingest.report import IngestedRun as IngestedRun
    from tfdbg_sql.ingest.report import IngestError as IngestError
    from tfdbg_sql.ingest.report import IngestReport as IngestReport
    from tfdbg_sql.query.results import Result as Result
    from tfdbg_sql.query.results import RowStream as RowStream
    from tfdbg_sql.query.saved import SavedQuery as SavedQuery
    from tfdbg_sql.record.steps import mark_step as mark_step
    from tfdbg_sql.report.diff import DiffReport as DiffReport
    from tfdbg_sql.report.explanation import Explanation as Explanation
    from tfdbg_sql.report.explanation import Place as Place
    from tfdbg_sql.store.compaction import Compaction as Compaction
else:
    __all__ = sorted([*_MODULE_OF, "record"])

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'tfdbg_sql' has no attribute {name!r}")
        return getattr(importlib.import_module(f"tfdbg_sql.{_MODULE_OF[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


class _CallablePackage(ModuleType):
    """Python binds `tfdbg_sql.record` to that subpackage, so it stands in for the function."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.__wrapped__(*args, **kwargs)

    @property
    def __wrapped__(self) -> Any:  # Where `inspect.signature` looks.
        return importlib.import_module("tfdbg_sql.api.recording").record


importlib.import_module("tfdbg_sql.record").__class__ = _CallablePackage
