"""Python runs this at start-up in each process under `tfdbg-sql record`, through PYTHONPATH.

So the script itself is run by plain `python`, and the Python processes that it starts are
recorded too.
"""

import contextlib
import importlib
import os
import sys
from pathlib import Path


def _start() -> None:
    sys.path[:] = [entry for entry in sys.path if Path(entry) != Path(__file__).parent]
    this_module = sys.modules.pop("sitecustomize")
    try:
        importlib.import_module("sitecustomize")  # The one that this file stood in front of.
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", this_module)
        if "TFDBG_SQL_RECORD" in os.environ:
            with contextlib.suppress(ModuleNotFoundError):  # The script started another Python.
                from tfdbg_sql.record.session import record_this_process

                record_this_process()


if __name__ == "sitecustomize":
    _start()
