"""What an ingest is asked to do, and what it tells of its work."""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field
from typing import Literal

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.store.release import Release
from tfdbg_sql.store.runs import CodePatterns

Change = Literal["new", "updated", "unchanged"]
Outcome = tuple[int, Change, int]  # A run, what happened to it, and its new records.


@dataclass(frozen=True)
class IngestOptions:
    release: Release
    name: str | None = None
    tags: Mapping[str, str] = field(default_factory=dict)
    code_patterns: CodePatterns = (), ()


@dataclass(frozen=True)
class IngestedRun:
    """A run that an ingest came upon."""

    name: str
    run_id: int
    path: str
    change: Change
    new_records: int
    mode: str | None
    trace_count: int
    execution_count: int
    losses: dict[str, int]
    """How many rows of each kind `ingest_problems` has with severity warning or error."""


@dataclass(frozen=True)
class IngestReport:
    """The outcome of an ingest."""

    runs: list[IngestedRun]
    failures: list[str]
    """One line for each path or dump that could not be read. The others were ingested."""


class IngestError(TfdbgSqlError):
    """Some dump could not be read, or not whole. `report` tells what was stored all the same."""

    def __init__(self, message: str, report: IngestReport) -> None:
        super().__init__(message)
        self.report = report


def require_success(
    report: IngestReport, strict: bool = False, allowed: Set[str] = frozenset()
) -> IngestReport:
    """Return the report, or raise an error that holds it if something failed, or was lost."""
    complaints = report.failures + [
        f"run {run.name} is not whole ({', '.join(sorted(lost))}), which --strict does not allow"
        for run in report.runs
        if strict and (lost := run.losses.keys() - allowed)
    ]
    if complaints:
        more = f" (and {len(complaints) - 1} more)" if len(complaints) > 1 else ""
        raise IngestError(complaints[0] + more, report)
    return report


# Called with the bytes read so far, and the bytes to read in all.
Progress = Callable[[int, int], None]
