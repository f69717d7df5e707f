"""`tfdbg_sql.log`."""

from typing import Any

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.record.session import Session


def log(name: str, value: Any) -> None:
    """Adds a number to the relation `scalars`, at the present step. Does nothing unless recording.

    Within a `tf.function` it is added for the steps that are traced.
    """
    if Session.current is None or (recorder := Session.current.recorder) is None:
        return
    from tfdbg_sql.record.training.observer import is_number

    if not isinstance(name, str) or not is_number(value):
        raise TfdbgSqlError(f"log needs a name and one number, not {name!r:.80} and {value!r:.80}")
    recorder.observe(lambda observer: observer.log(name, value))


vars(log)["autograph_info__"] = None  # So that a `tf.function` calls it as it is.
