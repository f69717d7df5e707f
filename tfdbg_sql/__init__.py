"""A DuckDB warehouse and provenance queries for TensorFlow Debugger V2 dumps."""

from tfdbg_sql.errors import TfdbgSqlError, WarehouseLockedError
from tfdbg_sql.query.results import Result
from tfdbg_sql.warehouse import Warehouse

__all__ = ["Result", "TfdbgSqlError", "Warehouse", "WarehouseLockedError"]
