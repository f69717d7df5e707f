"""The pytest fixture `tfdbg_baseline`. Pytest loads this for every project, so it imports late."""

import contextlib
import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from tfdbg_sql.errors import TfdbgSqlError

if TYPE_CHECKING:
    from tfdbg_sql.api.baselines import Trial
    from tfdbg_sql.report.diff import DiffReport

_UPDATE = "--tfdbg-update"
_WRITTEN = "tfdbg_baseline_written"  # A report's property, which reaches xdist's main process too.
_LONGEST_NAME = 100


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("tfdbg-sql").addoption(
        _UPDATE, action="store_true", help="Write each baseline that is missing or differs."
    )


def pytest_terminal_summary(terminalreporter: "pytest.TerminalReporter") -> None:
    reports = terminalreporter.getreports("passed") + terminalreporter.getreports("failed")
    for report in reports:
        for key, path in getattr(report, "user_properties", ()):
            if key == _WRITTEN:
                terminalreporter.write_line(f"tfdbg-sql wrote the baseline {path}")


class Baseline:
    """`with tfdbg_baseline():` fails the test unless the block computes what it did before."""

    def __init__(self, request: pytest.FixtureRequest, scratch: pytest.TempPathFactory) -> None:
        self._request, self._scratch = request, scratch
        self._count = 0

    @contextlib.contextmanager
    def __call__(self, *, rtol: float = 1e-5, atol: float | None = None) -> Iterator[None]:
        """The tolerances are those of `diff`."""
        from tfdbg_sql.api.baselines import Trial

        config, path = self._request.config, self._next_path()
        trial = Trial(self._scratch.mktemp("tfdbg"), config.rootpath)
        with trial.recording():
            yield
        shown = path.relative_to(config.rootpath) if path.is_relative_to(config.rootpath) else path
        complaint = _complaint(trial, path, shown, rtol, atol)
        if complaint and config.getoption(_UPDATE):
            trial.keep_as(path)
            self._request.node.user_properties.append((_WRITTEN, str(shown)))
        elif complaint:
            pytest.fail(complaint, pytrace=False)

    def _next_path(self) -> Path:
        self._count += 1
        node = self._request.node
        test = node.nodeid.partition("::")[2].replace("::", ".")
        name = re.sub(r"[^\w.-]+", "-", test, flags=re.ASCII).strip("-")[:_LONGEST_NAME]
        if name != test:  # Two sets of parameters must not share a file.
            name += f"-{hashlib.sha256(test.encode()).hexdigest()[:6]}"
        name += f".{self._count}" * (self._count > 1)
        return Path(node.path.parent / "baselines" / node.path.stem / f"{name}.tar.xz")


def _complaint(
    trial: "Trial", path: Path, shown: Path, rtol: float, atol: float | None
) -> str | None:
    """What a new baseline would mend. Any other error fails the test, and leaves the old one."""
    if not path.exists():
        return f"There is no baseline {shown}. To write it, run pytest {_UPDATE}."
    try:
        trial.read(path)
    except TfdbgSqlError as error:
        return f"Cannot compare with {shown}: {error}\nTo write it anew, add {_UPDATE}."
    try:
        report = trial.compare(rtol, atol)
    except TfdbgSqlError as error:
        raise pytest.fail.Exception(f"Cannot compare with {shown}: {error}", False) from None
    return None if report.passed and report.is_whole else _told(report, trial.warehouse.path)


def _told(report: "DiffReport", warehouse: Path) -> str:
    from tfdbg_sql.report.diff_screen import diff_text

    length = "The block is not as long as its baseline.\n\n" * report.passed
    return (
        f"{length}{diff_text(report)}\n\n"
        f"If that is meant, run pytest {_UPDATE}. If not, see that the block is seeded.\n"
        f"Both runs are in {warehouse}."
    )


@pytest.fixture
def tfdbg_baseline(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> Baseline:
    """Compares a block with a baseline beside the test: `with tfdbg_baseline():`."""
    return Baseline(request, tmp_path_factory)
