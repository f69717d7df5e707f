"""Problem rows for what the records of a dump leave open. They go when more records settle it."""

from collections.abc import Iterator

from tfdbg_sql.model.code import Code
from tfdbg_sql.model.graphs import MAX_NESTING, Graph, Graphs
from tfdbg_sql.model.op_rows import Row
from tfdbg_sql.model.sites import Site
from tfdbg_sql.store.positions import file_id


def dangling_references(code: Code, graphs: Graphs, orphans: dict[int, Site]) -> Iterator[Row]:
    """Rows for records that are named and not there. `orphans` are the sites without an op."""
    for site_id, site in orphans.items():
        if site.op_name in graphs[site.graph_id].by_name:
            message = f"several ops are named {site.op_name}, and its traces do not say which ran"
            yield _problem(site_id, "ambiguous_op", "info", message)
        else:
            message = f"op {site.op_name} has traces but no record, so no type, inputs or line"
            yield _problem(site_id, "missing_op", "warning", message)
    if code.missing_frames:
        message = f"stacks name {code.missing_frames:,} frames that have no record"
        yield _problem(file_id(0, "stack_frames"), "missing_frame", "warning", message)
    if code.frames_without_file:
        message = f"{code.frames_without_file:,} frames name a source file that has no record"
        yield _problem(file_id(0, "source_files"), "missing_source_file", "warning", message)
    for event_id in graphs.too_deep:
        message = f"a graph lies within itself or within over {MAX_NESTING}; it counts as outermost"
        yield _problem(event_id, "nesting_too_deep", "error", message)


def unsure_steps(roots: dict[int, Graph]) -> Iterator[Row]:
    """A row for each function whose calls were not told apart. `roots` are by unsure site."""
    for name, site_id in {root.name: id_ for id_, root in sorted(roots.items())[::-1]}.items():
        message = f"the clock is too coarse to tell which call some tensors of {name} belong to"
        yield _problem(site_id, "unsure_steps", "info", message)


def _problem(event_id: int, kind: str, severity: str, message: str) -> Row:
    return {"event_id": event_id, "kind": kind, "severity": severity, "message": message}
