"""Runs a script in a child process that records itself."""

import contextlib
import dataclasses
import importlib.util
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.record import folders
from tfdbg_sql.record.settings import ENVIRONMENT_VARIABLE, Settings


@dataclasses.dataclass(frozen=True)
class Outcome:
    returncode: int  # Negative for the signal that killed it.
    folders: list[Path]  # One for each process that ran an op.

    @property
    def exit_status(self) -> int:
        """As a shell reports it."""
        return self.returncode if self.returncode >= 0 else 128 - self.returncode

    @property
    def ending(self) -> str:
        if self.returncode >= 0:
            return f"exited with status {self.returncode}"
        return f"was ended by signal {-self.returncode} ({signal.strsignal(-self.returncode)})"


def require_tensorflow() -> None:
    for module in ("tensorflow", "wrapt"):
        if importlib.util.find_spec(module) is None:
            raise TfdbgSqlError(
                f"recording needs TensorFlow, and {sys.executable} has no {module}; install "
                "tfdbg-sql into your program's environment, or with its extra: "
                "pip install 'PATH/TO/tfdbg-sql[record]'"
            )


def run(python_arguments: Sequence[str], settings: Settings) -> Outcome:
    """Runs `python ARGUMENTS` to its end, on this process's own streams."""
    with tempfile.TemporaryDirectory(prefix="tfdbg-sql-") as scratch:
        folder_list = Path(settings.folder_list or Path(scratch, "folders"))
        folder_list.touch()
        settings = dataclasses.replace(settings, folder_list=str(folder_list))
        python_path = [str(Path(__file__).with_name("startup")), os.environ.get("PYTHONPATH")]
        environment = os.environ | {
            ENVIRONMENT_VARIABLE: json.dumps(dataclasses.asdict(settings)),
            "PYTHONPATH": os.pathsep.join(filter(None, python_path)),
        }
        command = [sys.executable, *python_arguments]
        child = subprocess.Popen(command, env=environment, close_fds=False)
        with _signals_passed_to(child):
            returncode = child.wait()
        pids = folders.claimed(folder_list)
    from tfdbg_sql.record.ending import note_ending  # It needs numpy, which few commands do.

    outcome = Outcome(returncode, list(pids))
    for folder in (folder for folder, pid in pids.items() if pid == child.pid):
        note_ending(folder, outcome.ending)
    return outcome


@contextlib.contextmanager
def _signals_passed_to(child: "subprocess.Popen[bytes]") -> Iterator[None]:
    """A request to stop ends the script, and leaves us to explain what it recorded."""

    def pass_on(number: int, _frame: object) -> None:
        if number != signal.SIGINT or not _terminal_signals_child():
            child.send_signal(number)

    names = ("SIGINT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2")
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    with contextlib.ExitStack() as handlers:
        if threading.current_thread() is threading.main_thread():
            for number in numbers:
                handlers.callback(signal.signal, number, signal.signal(number, pass_on))
        yield


def _terminal_signals_child() -> bool:
    """Ctrl-C reaches the whole foreground process group, and must not reach the child twice."""
    if not hasattr(os, "tcgetpgrp"):
        return True
    for stream in range(3):
        with contextlib.suppress(OSError):
            return os.tcgetpgrp(stream) == os.getpgrp()
    return False
