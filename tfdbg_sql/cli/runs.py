"""`tfdbg-sql runs`, `tag`, `rm` and `compact`."""

from typing import Annotated

from tfdbg_sql.cli import options
from tfdbg_sql.cli.options import argument, repeated
from tfdbg_sql.cli.output import print_json, write_dicts, write_rows
from tfdbg_sql.report.terminal import safe, say

_AT_A_GLANCE = ("name", "started_at", "mode", "trace_count", "execution_count", "status", "tags")


def runs(
    tag: options.WithTags = None,
    format: options.RowsAs = None,
    out: options.Out = None,
    db: options.Db = options.DB,
    wait: options.Wait = options.WAIT,
) -> None:
    """List the runs, oldest first. Formats other than the table give every column."""
    result = options.warehouse(db, wait).runs(options.pairs(tag, "--tag"))
    if format == "table" or not (format or out):
        rows = (run | {"status": _status(run["status"], run["seen"])} for run in result)
        write_dicts(_AT_A_GLANCE, rows, format, out)
    else:
        write_rows(result, format, out)


def _status(status: str, seen: str | None) -> str:
    """`complete` is said of the ingest, and would be read as said of the program."""
    return f"seen {seen}" if seen and status == "complete" else status


def tag(
    run: Annotated[str, options.run_argument("Its name.")],
    tags: Annotated[list[str] | None, argument("[KEY=VALUE]...", "Tags to set.")] = None,
    remove: Annotated[list[str] | None, repeated("KEY", "A tag to remove.", "--remove")] = None,
    format: options.ReportAs = "table",
    db: options.Db = options.DB,
    wait: options.Wait = options.WAIT,
) -> None:
    """Set or remove tags of a run, and show those that it has."""
    now = options.warehouse(db, wait).tag(run, options.pairs(tags, "tag"), remove=remove or ())
    if format == "json":
        print_json(now)
    elif not now:
        say(f"{run} has no tags")
    else:
        print("\n".join(safe(f"{key}={value}") for key, value in now.items()))


def rm(
    runs: options.NamedRuns,
    db: options.Db = options.DB,
    wait: options.Wait = options.WAIT,
) -> None:
    """Remove runs from the warehouse. Their dumps are not touched."""
    options.warehouse(db, wait).rm(*runs)
    say(f"Removed {', '.join(dict.fromkeys(runs))}")
    say("The file keeps its size until `tfdbg-sql compact` gives the space back")


def compact(
    format: options.ReportAs = "table",
    db: options.Db = options.DB,
    wait: options.Wait = options.WAIT,
) -> None:
    """Give the space of removed runs back to the disk. It needs room for a copy of the rest."""
    sizes = options.warehouse(db, wait).compact()
    if format == "json":
        print_json(sizes)
    else:
        before, after = sizes.bytes_before / 1e6, sizes.bytes_after / 1e6
        print(safe(f"{db}: from {before:,.1f} MB to {after:,.1f} MB"))
