"""Which ops made non-finite tensors, when they first did, and what became of the eager ones."""

from collections import defaultdict
from typing import NamedTuple

from tfdbg_sql.analysis.explain.health import BAD_SQL
from tfdbg_sql.analysis.explain.program import Program


class BadSite(NamedTuple):
    bad_count: int
    onsets: list[int]  # The first trace of each kind, and the first to follow a finite one.


class BadOutput(NamedTuple):
    """A row of queries/explain/_nonfinite_outputs.sql."""

    tensor_id: int
    execution_id: int
    op_id: int
    tf_tensor_id: int | None
    is_scalar: bool
    is_left_over: bool
    is_onset: bool
    write_id: int | None
    dataset_id: int | None


def bad_sites(program: Program) -> dict[int, BadSite]:
    """The sites that have non-finite traces."""
    sites: dict[int, BadSite] = defaultdict(lambda: BadSite(0, []))
    recovered = []
    for site_id, is_bad, count, first in program.rows(
        f"site_id, {BAD_SQL} AS bad, count(*), min(tensor_id)",
        "traces",
        "has_nonfinite IS NOT NULL GROUP BY ALL ORDER BY min(tensor_id)",
    ):
        if is_bad:
            so_far = sites[site_id]
            sites[site_id] = BadSite(so_far.bad_count + count, [*so_far.onsets, first])
        elif site_id in sites:
            recovered.append((site_id, first))
    if recovered:
        finite = f"(VALUES {', '.join(map(str, recovered))}) AS finite(site_id, since)"
        for site_id, onset in program.rows(
            "site_id, min(tensor_id)",
            f"traces JOIN {finite} USING (site_id)",
            "has_nonfinite AND tensor_id > since GROUP BY site_id",
        ):
            sites[site_id].onsets.append(onset)
    return dict(sites)


def bad_outputs(program: Program) -> list[BadOutput]:
    """The non-finite eager tensors, in the order in which they were made."""
    rows = program.sql(f"FROM internal.nonfinite_outputs({program.run_id}) ORDER BY tensor_id")
    return list(map(BadOutput._make, rows))
