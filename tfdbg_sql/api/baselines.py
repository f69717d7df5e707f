"""Records a block, and compares it with a baseline that is small enough to commit."""

import contextlib
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path, PurePath

from tfdbg_sql.api.warehouse import Warehouse
from tfdbg_sql.dump.packing import pack
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.model.user_code import is_user_code
from tfdbg_sql.record import folders, launch
from tfdbg_sql.record.settings import Settings
from tfdbg_sql.report.diff import DiffReport


class Trial:
    """One block's recording, in a `folder` of its own. Paths are kept relative to `project`."""

    def __init__(self, folder: Path, project: Path) -> None:
        self.warehouse = Warehouse(folder / "tfdbg.duckdb")
        self._dump, self._archive = folder / "dump", folder / "candidate.tar.xz"
        self._project = project

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        launch.require_tensorflow()
        from tfdbg_sql.record.session import Session

        if Session.current:
            raise TfdbgSqlError("a block with a baseline cannot be part of another recording")
        folders.prepare(settings := Settings(str(self._dump)))
        session = Session(settings)
        try:
            session.start()
            yield
        finally:
            session.stop()
        if not session.folder:
            raise TfdbgSqlError("nothing was recorded: the block ran no TensorFlow op")
        pack(session.folder, self._archive, partial(_renamed, self._project))
        shutil.rmtree(self._dump)

    def read(self, baseline: Path) -> None:
        self.warehouse.ingest(baseline, name="baseline", strict=True)

    def compare(self, rtol: float, atol: float | None) -> DiffReport:
        """With the baseline that was read."""
        self.warehouse.ingest(self._archive, name="candidate", strict=True)
        return self.warehouse.diff("baseline", "candidate", rtol=rtol, atol=atol)

    def keep_as(self, baseline: Path) -> None:
        baseline.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(self._archive, baseline)


def _renamed(project: Path, path: str) -> tuple[str, bool]:
    """Any other file than the project's keeps as little of its path as tells whose it is."""
    file, is_users = PurePath(path), is_user_code(path)
    if is_users and file.suffix == ".py" and file.is_relative_to(project):
        return file.relative_to(project).as_posix(), True
    if is_users:
        return file.name, False
    endings = ("/" + "/".join(file.parts[at:]) for at in range(len(file.parts) - 1, 0, -1))
    return next((ending for ending in endings if not is_user_code(ending)), path), False
