"""Problem rows for what the records of a dump leave open. They go when more records settle it."""

from collections.abc import Iterator

from tfdbg_sql.dump.problems import Problem
from tfdbg_sql.model.code import Code
from tfdbg_sql.model.graphs import MAX_NESTING, Graphs, Op
from tfdbg_sql.model.sites import Site
from tfdbg_sql.store.positions import file_id


def open_problems(
    code: Code, graphs: Graphs, sites: dict[int, tuple[Site, Op | None]], unsure: list[int]
) -> Iterator[Problem]:
    """Records that are named and not there, and the functions of the sites with `unsure` steps."""
    for site_id, (site, op) in sites.items():
        if op is None and site.op_name in graphs[site.graph_id].by_name:
            message = f"several ops are named {site.op_name}, and its traces do not say which ran"
            yield Problem(site_id, "ambiguous_op", "info", message)
        elif op is None:
            message = f"op {site.op_name} has traces but no record, so no type, inputs or line"
            yield Problem(site_id, "missing_op", "warning", message)
    if code.missing_frames:
        message = f"stacks name {code.missing_frames:,} frames that have no record"
        yield Problem(file_id(0, "stack_frames"), "missing_frame", "warning", message)
    if code.frames_without_file:
        message = f"{code.frames_without_file:,} frames name a source file that has no record"
        yield Problem(file_id(0, "source_files"), "missing_source_file", "warning", message)
    for event_id in graphs.too_deep:
        message = f"a graph lies within itself or within over {MAX_NESTING}; it counts as outermost"
        yield Problem(event_id, "nesting_too_deep", "error", message)
    firsts = {graphs[sites[id_][0].graph_id].root.name: id_ for id_ in sorted(unsure)[::-1]}
    for name, site_id in firsts.items():
        message = f"the clock is too coarse to tell which call some tensors of {name} belong to"
        yield Problem(site_id, "unsure_steps", "info", message)
