"""Packs: copies of the small tables of hundreds of runs, in one file for each table.

To open a Parquet file costs far more than to read a small run's rows, so a question across runs
reads packs where it can. A pack's name begins with a digest of the revisions that it was made of.
It counts only while it is whole and all of them are the committed ones, so it is never outdated,
and any may be deleted.
"""

import re
import secrets
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from tfdbg_sql.store.cache import digest
from tfdbg_sql.store.connection import Connection
from tfdbg_sql.store.lake.filesystem import register
from tfdbg_sql.store.lake.layout import PACKS, Lake, run_tables
from tfdbg_sql.store.lake.scans import pack_scan

PACKED_TABLES = (
    *("runs", "file_sets", "ledger", "problems", "problem_links"),  # What a writer reads.
    *("scalar_links", "weight_links", "layer_links", "annotations"),
    *("verdict_links", "place_links", "finding_links"),
)
DESCRIPTIONS = "descriptions"  # A further file, which lists the runs as `StoredRun` needs them.
PARTS = (*PACKED_TABLES, DESCRIPTIONS)

_FILE = re.compile(r"/(\w+)/\.?(pack-[0-9a-f]+-[0-9a-f]+)\.parquet(\.\w+)?$")


@dataclass(frozen=True)
class Pack:
    name: str
    run_ids: frozenset[int]


def pack_file(part: str, name: str) -> str:
    return f"{PACKS}/{part}/{name}.parquet"


def new_pack_name(lake: Lake, revisions: Mapping[int, str]) -> str:
    """With a random part, since no file may change if a rival packs the same runs."""
    return _prefix(lake, revisions) + secrets.token_hex(4)


def pack_files(lake: Lake) -> dict[str, set[str]]:
    """The files of each pack, with those that are unfinished."""
    files = defaultdict(set)
    for file in lake.storage.files(PACKS):
        if match := _FILE.search(file):
            files[match[2]].add(file)
    return files


def whole_packs(files: Mapping[str, set[str]]) -> list[str]:
    return sorted(n for n in files if all(pack_file(part, n) in files[n] for part in PARTS))


def current_packs(
    connection: Connection, lake: Lake, names: Iterable[str], committed: Mapping[int, str]
) -> list[Pack]:
    """Those of these whole packs that count. Of two that share a run, only the larger does."""
    if not (files := [pack_file(DESCRIPTIONS, name) for name in names]):
        return []
    register(connection, lake.root)
    found = connection.execute(
        f"SELECT parse_filename(filename, true, 'forward_slash') AS pack, list(run_id) "
        f"FROM {pack_scan(lake.root, files)} GROUP BY pack ORDER BY count(*) DESC, pack"
    ).fetchall()
    packs, unpacked = [], dict(committed)
    for name, run_ids in found:
        if name.startswith(_prefix(lake, {run_id: unpacked.get(run_id, "") for run_id in run_ids})):
            packs.append(Pack(name, frozenset(run_ids)))
            for run_id in run_ids:
                del unpacked[run_id]
    return packs


def _prefix(lake: Lake, revisions: Mapping[int, str]) -> str:
    """A release with other columns or links has no use for the pack either."""
    columns = [run_tables(lake.release)[table] for table in PACKED_TABLES]
    return f"pack-{digest(columns, lake.release.link_version, sorted(revisions.items()))}-"
