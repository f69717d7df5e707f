"""The user's recorded source in two runs, as unified diffs."""

import re
from collections.abc import Iterator
from difflib import unified_diff

from tfdbg_sql.query.runner import Row, Runner

_Files = dict[str, list[str]]

_LEAST_LIKENESS = 0.3


def changed_source(runner: Runner, baseline_id: int, candidate_id: int) -> list[Row]:
    old, new = _user_files(runner, baseline_id), _user_files(runner, candidate_id)
    if not (old and new):
        return []  # Text that was not recorded is not text that was deleted.
    changes = []
    for before, after in _pair_files(old, new):
        lines = unified_diff(
            old.get(before or "", []),
            new.get(after or "", []),
            before or "/dev/null",
            after or "/dev/null",
            n=1,
            lineterm="",
        )
        if text := "\n".join(lines):
            changes.append({"baseline_file_path": before, "file_path": after, "diff": text})
    return changes


def _user_files(runner: Runner, run_id: int) -> _Files:
    rows = runner.sql(
        "SELECT file_path, lines FROM main.source_files "
        "WHERE run_id = $id AND is_user_code AND len(lines) > 0 ORDER BY file_path, wall_time",
        id=run_id,
    )
    return {row["file_path"]: row["lines"] for row in rows}


def _pair_files(old: _Files, new: _Files) -> Iterator[tuple[str | None, str | None]]:
    """Pair files by the ends of their paths, since checkouts differ; renamed ones by lines."""
    ranked = [
        (_common_ending(before, after), _likeness(old[before], new[after]), before, after)
        for before in old
        for after in new
    ]
    lone_old, lone_new = set(old), set(new)
    for ending, likeness, before, after in sorted(ranked, reverse=True):
        is_alike = ending or likeness >= _LEAST_LIKENESS or len(old) == len(new) == 1
        if is_alike and before in lone_old and after in lone_new:
            lone_old.remove(before)
            lone_new.remove(after)
            yield before, after
    yield from ((before, None) for before in sorted(lone_old))
    yield from ((None, after) for after in sorted(lone_new))


def _common_ending(first: str, second: str) -> int:
    parts = [re.split(r"[/\\]", path)[::-1] for path in (first, second)]
    same = [a == b for a, b in zip(*parts, strict=False)]
    return [*same, False].index(False)


def _likeness(first: list[str], second: list[str]) -> float:
    return len(set(first) & set(second)) / len(set(first) | set(second))
