"""What to record and where. Shared by the command, its child processes and the `with` block."""

import re
import sys
from dataclasses import dataclass, field

from tfdbg_sql.dump.modes import Mode
from tfdbg_sql.errors import TfdbgSqlError

ENVIRONMENT_VARIABLE = "TFDBG_SQL_RECORD"
# Those that can be recorded.
MODES = [mode.name for mode in Mode if Mode.NO_TENSOR <= mode <= Mode.FULL_TENSOR]
DEFAULT_MODE = Mode.FULL_NUMERICS.name


class StoppedAtHarm(SystemExit):
    """Ends the program as `sys.exit` would: past `except Exception`, through `finally`."""


@dataclass(frozen=True)
class Settings:
    dump: str  # Absolute, because the program may change its working directory.
    mode: str = DEFAULT_MODE
    op_regex: str | None = None
    stop_at_harm: bool = False
    tags: dict[str, str] = field(default_factory=dict)
    watch: bool = False
    every: int | None = None
    folder_list: str | None = None  # A file in which each process names the folder that it took.

    def __post_init__(self) -> None:
        if self.mode not in MODES:
            raise TfdbgSqlError(f"there is no mode {self.mode!r}; choose one of {', '.join(MODES)}")
        if self.every is not None and not (isinstance(self.every, int) and self.every >= 1):
            raise TfdbgSqlError(f"every must be a whole number from 1 up, not {self.every!r}")
        try:
            re.compile(self.op_regex or "")
        except re.error as error:
            raise TfdbgSqlError(
                f"the op filter {self.op_regex!r} is not a regular expression: {error}"
            ) from None

    @property
    def is_sampled(self) -> bool:
        """Whether only some steps are traced."""
        return self.every != 1 and (self.watch or self.every is not None)

    def keeps(self, op_type: str) -> bool:
        """Whether the outputs of such an op pass the filter, which works as TensorFlow's does."""
        return not self.op_regex or re.match(self.op_regex, op_type) is not None


def notify(message: str) -> None:
    """One line on standard error, marked as ours among the program's own output."""
    print(f"tfdbg-sql: {message}", file=sys.stderr, flush=True)
