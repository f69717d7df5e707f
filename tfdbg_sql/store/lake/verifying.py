"""Checks every file of a lake, for the sake of programs that read it without checking."""

from collections.abc import Iterable

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.store.connection import Notify, connect
from tfdbg_sql.store.lake.checksums import CheckedFile
from tfdbg_sql.store.lake.descriptions import stored_runs
from tfdbg_sql.store.lake.filesystem import plain_file_errors
from tfdbg_sql.store.lake.layout import Lake, has_checksums
from tfdbg_sql.store.lake.packs import PARTS, pack_file, pack_files, whole_packs


def verify(lake: Lake, warn: Notify) -> int:
    """The number of files that match their checksums, or an error that names one that does not."""
    with lake.release.scratch_warehouse() as path, connect(path) as connection, plain_file_errors():
        runs = stored_runs(connection, lake, lake.committed())
    names = {name for run in runs for name in run.files()}
    names |= {pack_file(part, pack) for pack in whole_packs(pack_files(lake)) for part in PARTS}
    if faults := list(_faults(lake, sorted(names))):
        more = f" (and {len(faults) - 1} more)" if len(faults) > 1 else ""
        raise TfdbgSqlError(faults[0] + more)
    if older := sum(not has_checksums(run.file("runs")) for run in runs):
        warn(
            f"warning: {older:,} of the lake's runs have no checksums; "
            "`tfdbg-sql export LAKE --db LAKE` adds them"
        )
    return sum(map(has_checksums, names))


def _faults(lake: Lake, names: Iterable[str]) -> Iterable[str]:
    for name in names:
        try:
            CheckedFile(lake.storage, name).verify()
        except TfdbgSqlError as error:
            yield str(error)
