"""`tfdbg_sql.log`."""

from typing import Any

from tfdbg_sql.record.session import Session


def log(name: str, value: Any) -> None:
    """Adds a number to the relation `scalars`, at the present step. Does nothing unless recording.

    Within a `tf.function` it is added for the steps that are traced.
    """
    if Session.current and (recorder := Session.current.recorder):
        recorder.observe(lambda observer: observer.log(str(name), value))


vars(log)["autograph_info__"] = None  # So that a `tf.function` calls it as it is.
