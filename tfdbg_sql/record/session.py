"""Switches recording on and off in this process: ours if possible, or else TensorFlow's own."""

import atexit
import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import wrapt

from tfdbg_sql.dump.modes import Mode
from tfdbg_sql.record import folders
from tfdbg_sql.record.patches import Patches
from tfdbg_sql.record.settings import ENVIRONMENT_VARIABLE, Settings, notify
from tfdbg_sql.record.steps import StepClock

if TYPE_CHECKING:
    from tfdbg_sql.record.recorder import Recorder


class Session:
    current: "Session | None" = None

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._clock = StepClock()
        self._patches = Patches()
        self.recorder: Recorder | None = None
        self._fallback_folder: Path | None = None
        self._unfollowed: list[Any] = []  # TensorFlow may import Keras before it is whole itself.

    @property
    def folder(self) -> Path | None:
        """Where the dump is. None if nothing was recorded."""
        return self.recorder.folder if self.recorder else self._fallback_folder

    def start(self) -> None:
        """Begins now, or else once the program has imported TensorFlow.

        Importing it here would be too early: scripts first set the variables that it reads.
        """
        Session.current, StepClock.running = self, self._clock
        wrapt.register_post_import_hook(self._follow_keras, "keras")
        wrapt.register_post_import_hook(self._follow_keras, "tf_keras")
        wrapt.register_post_import_hook(self._follow_tensorflow, "tensorflow")

    def _follow_tensorflow(self, tf: Any) -> None:
        if Session.current is not self:
            return
        try:
            self._start_our_recorder(tf)
        except Exception as difference:  # Private parts may change in any way.
            self._patches.close()
            self._fall_back(tf, difference)

    def stop(self, error: BaseException | None = None) -> None:
        """`error` is the exception with which the program ends, if it does."""
        Session.current = StepClock.running = None
        self._patches.close()
        if self.recorder:
            self.recorder.finish(None if isinstance(error, SystemExit) else error)

    def _start_our_recorder(self, tf: Any) -> None:
        from tfdbg_sql.record import hooks, internals
        from tfdbg_sql.record.recorder import Recorder
        from tfdbg_sql.record.training.hooks import follow_modules

        internals.check()
        recorder = Recorder(self._settings, self._clock)
        hooks.install(recorder, self._patches)
        follow_modules(tf, recorder.observe, self._patches)
        recorder.find_variables()
        self.recorder = recorder
        while self._unfollowed:
            self._follow_keras(self._unfollowed.pop())

    def _follow_keras(self, keras: Any) -> None:
        if Session.current is not self:
            return
        if self.recorder is None:
            self._unfollowed.append(keras)
            return
        from tfdbg_sql.record.training import hooks

        try:
            if keras.backend.backend() == "tensorflow":
                # The later hook runs first, and the clock must have moved by the time of the other.
                hooks.follow_keras(keras, self.recorder.observe, self._patches)
            self._clock.follow_keras(keras.callbacks.CallbackList, self._patches)
        except AttributeError as difference:
            notify(f"Warning: cannot follow the steps of this Keras ({difference}). Use mark_step.")

    def _fall_back(self, tf: Any, difference: Exception) -> None:
        settings, debugging = self._settings, tf.debugging.experimental
        mode = Mode.FULL_HEALTH.name if settings.mode == Mode.FULL_NUMERICS.name else settings.mode
        notify(
            f"Warning: TensorFlow {tf.__version__} differs from the releases that the recorder "
            f"knows ({difference}). Recording plain {mode} with TensorFlow's own recorder: "
            "without arguments, steps, watching, stopping at harm or XLA."
        )
        self._fallback_folder = folders.claim(settings)
        debugging.enable_dump_debug_info(
            str(self._fallback_folder), mode, circular_buffer_size=-1, op_regex=settings.op_regex
        )
        self._patches.callback(debugging.disable_dump_debug_info)

    @classmethod
    def after_fork(cls) -> None:
        if cls.current and cls.current.recorder:
            cls.current.recorder.start_over()


def record_this_process() -> None:
    """For a process under `tfdbg-sql record`."""
    session = Session(Settings(**json.loads(os.environ[ENVIRONMENT_VARIABLE])))
    # The first to be registered is the last to run. Python keeps an exception that nothing caught.
    atexit.register(lambda: session.stop(getattr(sys, "last_value", None)))
    session.start()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=Session.after_fork)
