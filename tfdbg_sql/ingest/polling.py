"""Keeps a warehouse up with dumps that grow. It is opened only when some file has changed."""

import math
import time
from collections.abc import Iterator, Sequence

from tfdbg_sql.dump.discovery import NoDumpError, find_file_sets, is_archive
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.ingest import job
from tfdbg_sql.ingest.report import IngestedRun, IngestOptions, IngestReport, require_success
from tfdbg_sql.store.base import Store
from tfdbg_sql.store.connection import Notify

_RETRY_SECONDS = 30.0
# What the dump of a running program has as a matter of course.
_PASSING = {"torn_tail", "missing_file", "missing_op", "missing_frame", "missing_source_file"}

Sizes = dict[str, tuple[int, float]]  # The size and time of each file.


def poll(
    store: Store, paths: Sequence[str], options: IngestOptions, interval: float, strict: bool
) -> Iterator[IngestReport]:
    """A report for each look, without end. It has the runs that grew, and each failure once."""
    if not paths:
        raise TfdbgSqlError("no path was given")
    if any(map(is_archive, paths)):
        raise TfdbgSqlError("an archive does not grow; ingest it without --follow")
    told: set[str] = set()
    ingested: Sizes = {}
    counts: dict[int, tuple[int, int]] = {}
    retry_at = math.inf
    while True:
        began = time.monotonic()
        sizes, ready = _list_files(paths, told, store.wait.notify)
        report = IngestReport([], [])
        if ready and (sizes != ingested or began >= retry_at):
            report = _ingest(store, ready, options, strict)
            retry_at = began + _RETRY_SECONDS if report.failures else math.inf
            runs = [run for run in report.runs if _is_news(run, counts)]
            counts |= {run.run_id: (run.trace_count, run.execution_count) for run in runs}
            report = IngestReport(runs, [line for line in report.failures if line not in told])
            told.update(report.failures)
            ingested = sizes
        worked = time.monotonic() - began
        yield report
        # Readers get at least half of the time, but a long wait for a shell is not doubled.
        time.sleep(max(interval, min(worked, 10 * interval)))


def _is_news(run: IngestedRun, counts: dict[int, tuple[int, int]]) -> bool:
    """Also if `record` or `serve` has ingested what was new."""
    now = run.trace_count, run.execution_count
    return run.change != "unchanged" or counts.get(run.run_id) != now


def _list_files(paths: Sequence[str], told: set[str], notify: Notify) -> tuple[Sizes, list[str]]:
    """The files as they are now, and the paths that hold any."""
    sizes, ready = Sizes(), []
    for path in paths:
        try:
            sets = find_file_sets(path, [])
        except NoDumpError as error:
            waiting = f"Waiting for a dump: {str(error).partition(': found ')[0]}"
            if waiting not in told:
                notify(waiting)
                told.add(waiting)
            continue
        ready.append(path)
        sizes |= {f.path: (f.size, f.modified) for found in sets for f in found.files.values()}
    return sizes, ready


def _ingest(store: Store, paths: list[str], options: IngestOptions, strict: bool) -> IngestReport:
    try:
        report = job.ingest(store, paths, options)
    except NoDumpError as error:  # Gone or unreadable since we looked.
        report = IngestReport([], [str(error)])
    return require_success(report, strict, _PASSING) if strict else report
