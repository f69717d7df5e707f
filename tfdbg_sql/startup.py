"""Settings for a process that is all ours: a command, or an ingest worker."""

import gc
import sys


class _WithoutPandas:
    """Arrow and DuckDB import pandas wherever it is installed, at 0.3 s. No command needs it."""

    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


def prepare_process() -> None:
    sys.meta_path.insert(0, _WithoutPandas())
    # Imports and decoding make many objects and little garbage, so frequent collection is waste.
    gc.set_threshold(200_000)
    # A thread that comes back from DuckDB or numpy waits this long for the interpreter.
    sys.setswitchinterval(0.0005)
