"""A DuckDB warehouse and provenance queries for TensorFlow Debugger V2 dumps."""

import importlib
from types import ModuleType
from typing import Any

import lazy_loader

# The names of __init__.pyi are imported on first use: a recorded program must not load DuckDB.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


class _CallablePackage(ModuleType):
    """Python binds `tfdbg_sql.record` to that subpackage, so it stands in for the function."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.__wrapped__(*args, **kwargs)

    @property
    def __wrapped__(self) -> Any:  # Where `inspect.signature` looks.
        return importlib.import_module("tfdbg_sql.api.recording").record


importlib.import_module("tfdbg_sql.record").__class__ = _CallablePackage
