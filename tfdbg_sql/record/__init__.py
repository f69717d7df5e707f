"""Records a TensorFlow program as a Debugger V2 dump. The only place that imports TensorFlow.

`launch` (the command) and `block` (the `with` statement) start a `session`, which puts the hooks
of `internals` in place. They report to the `recorder`, whose `graph_ops` and `eager_ops` write.
"""

import sys
from types import ModuleType
from typing import Any


class _CallablePackage(ModuleType):
    """Python binds `tfdbg_sql.record` to this package, so it stands in for the function."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.__wrapped__(*args, **kwargs)

    @property
    def __wrapped__(self) -> Any:  # Where `inspect.signature` looks.
        from tfdbg_sql.record.block import record

        return record


sys.modules[__name__].__class__ = _CallablePackage
