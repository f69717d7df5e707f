"""Adds explanations to the reports of a growing run, once the origin of its harm is sure.

The files of a live dump end in the middle of a step, each at another point. There a mask's -Inf
can look like harm, only because the softmax that absorbs it is not on the disk yet.
"""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from tfdbg_sql.ingest.report import IngestedRun, IngestReport
from tfdbg_sql.report.explanation import Explanation

if TYPE_CHECKING:
    from tfdbg_sql.api.warehouse import Warehouse

QUIET_SECONDS = 3.0  # A dump that has not grown for so long is at rest.
_STEPS_TO_STAND = 2  # So that at least one whole step has been seen since.


@dataclass(frozen=True)
class FollowUpdate:
    """What one look at the dumps brought. All three lists are empty if nothing happened."""

    runs: list[IngestedRun]
    """The runs that are new or have grown; at the first sight of a dump, all runs."""
    failures: list[str]
    """Dumps that cannot be read, each told once. They are tried again."""
    explanations: list[Explanation]
    """Of runs that came to harm. One is repeated only if the whole dump says something else."""


def with_explanations(
    reports: Iterator[IngestReport], warehouse: "Warehouse"
) -> Iterator[FollowUpdate]:
    """An update for each report. A run is explained once, and again only if the answer changes."""
    watched: dict[int, _Watched] = defaultdict(_Watched)  # By id, since `record` may rename a run.
    for report in reports:
        # What another ingest took first is news here too.
        if grown := [r for r in report.runs if r.change != "unchanged" or r.run_id in watched]:
            with warehouse.open() as held:
                for run in grown:
                    if run.change == "new":  # It may have the id of one that was removed.
                        watched.pop(run.run_id, None)
                    _update(watched[run.run_id], held, run)
        explanations = []
        if due := [run_id for run_id, run in watched.items() if run.is_due()]:
            for run_id in due:
                watched[run_id].told = watched[run_id].origin
            with warehouse.open() as held:  # A run may have been removed meanwhile.
                explanations = [held.explain(r["name"]) for r in held.runs() if r["run_id"] in due]
        yield FollowUpdate(report.runs, report.failures, explanations)


class _Origin(NamedTuple):
    verdict: str
    op_name: str | None
    step: int | None
    file_path: str | None
    line: int | None


@dataclass
class _Watched:
    origin: _Origin | None = None  # By the rows so far.
    since_step: int = 0  # The run's last step when that was first the answer.
    last_step: int = 0
    is_torn: bool = False
    grew_at: float = 0.0
    told: _Origin | None = None

    def is_due(self) -> bool:
        if self.origin == self.told:
            return False
        if self.told is None and self.last_step >= self.since_step + _STEPS_TO_STAND:
            return True
        if time.monotonic() - self.grew_at < QUIET_SECONDS:
            return False
        # A program that has paused, or was killed, leaves its last step half written.
        return not self.is_torn or (self.told is None and self._lies_well_back())

    def _lies_well_back(self) -> bool:
        step = self.origin.step if self.origin else None
        return step is not None and step + _STEPS_TO_STAND <= self.last_step


def _update(watched: _Watched, warehouse: "Warehouse", run: IngestedRun) -> None:
    rows = warehouse.sql(
        f"SELECT {', '.join(_Origin._fields)} FROM main.origins "
        f"WHERE run_id = {run.run_id} AND verdict IN ('found', 'suspected')"
    ).tuples()
    origin = _Origin(*rows[0]) if rows else None
    if origin and not watched.told:
        [(watched.last_step,)] = warehouse.sql(
            f"SELECT coalesce(max(step), 0) FROM main.tensors WHERE run_id = {run.run_id}"
        ).tuples()
    if origin != watched.origin:
        watched.origin, watched.since_step = origin, watched.last_step
    watched.is_torn = "torn_tail" in run.losses
    watched.grew_at = time.monotonic()
