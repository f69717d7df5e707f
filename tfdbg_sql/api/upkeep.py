"""Brings an opened warehouse up to this release: its query library, links and verdicts."""

from pathlib import Path

from tfdbg_sql.api.verdicts import needs_rewording, rejudge, reword, store_verdict, wording
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.model import LINK_VERSION
from tfdbg_sql.query.install import install, is_installed
from tfdbg_sql.query.library import bundled_queries, fingerprint
from tfdbg_sql.store.connection import Connection, transaction
from tfdbg_sql.store.release import Release

_RELATIONS = ("relations", "training")


def is_up_to_date(connection: Connection, path: Path) -> bool:
    """Whether `bring_up_to_date` has nothing to do. Every command asks, so it must be quick."""
    is_linked = not _outdated_runs(connection, path)
    return is_linked and is_installed(connection) and not needs_rewording(connection)


def bring_up_to_date(connection: Connection, path: Path) -> None:
    """Redo whatever an earlier release derived. The tables already have today's format."""
    outdated = _outdated_runs(connection, path)
    if has_other_queries := not is_installed(connection):
        install(connection)
    for run_id in outdated:
        with transaction(connection):
            relink(connection, run_id)
    if needs_rewording(connection):
        with transaction(connection):
            reword(connection)
    if has_other_queries:  # Never so for a lake, whose catalog is made anew with each new run.
        rejudge(connection)


def relink(connection: Connection, run_id: int) -> None:
    """Rebuild the links and the verdict of a run. Call it within a transaction."""
    from tfdbg_sql.model.linker import RunLinker
    from tfdbg_sql.store.rows import RunTables

    RunLinker(RunTables(connection, run_id), "outdated").finish()
    store_verdict(connection, run_id)


def _fingerprint() -> str:
    return fingerprint() + wording()


def _outdated_runs(connection: Connection, path: Path) -> list[int]:
    """The runs that older rules linked. Refuses links from the future."""
    runs = connection.execute(
        "SELECT run_id, status, coalesce(link_version, 0) FROM internal.runs "
        f"WHERE link_version IS DISTINCT FROM {LINK_VERSION}"
    ).fetchall()
    if any(version > LINK_VERSION for _, _, version in runs):
        raise TfdbgSqlError(f"{path} holds runs that a newer release linked; upgrade tfdbg-sql")
    return [run_id for run_id, status, version in runs if version or status == "complete"]


def _public_relations() -> list[str]:
    relations = (q for q in bundled_queries() if q.topic in _RELATIONS and q.kind == "view")
    return [relation.name for relation in relations if not relation.private]


RELEASE = Release(
    LINK_VERSION,
    _fingerprint,
    _public_relations,
    is_up_to_date,
    bring_up_to_date,
    relink,
    store_verdict,
)
