"""Builds as hatchling does, and puts a blank warehouse into the wheel, so no user waits for one."""

import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

from hatchling.build import (
    build_editable,
    build_sdist,
    build_wheel,
    get_requires_for_build_editable,
)
from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.requirements import Requirement

__all__ = ["build_editable", "build_sdist", "build_wheel", "get_requires_for_build_editable"]

# What it takes to make one. The others would only slow each install from a path or a git URL.
_NEEDED = {"alembic", "duckdb", "duckdb-sqlalchemy", "lazy-loader", "numpy", "pyarrow", "pygments"}


def get_requires_for_build_wheel(config_settings: object = None) -> list[str]:
    """Not as the hook's dependencies, which an editable install would wait for too."""
    declared = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    return [each for each in declared if Requirement(each).name in _NEEDED]


class BlankWarehouse(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # Its queries will change, so it keeps one in the cache.
            return
        sys.path.insert(0, self.root)
        from tfdbg_sql.api.upkeep import RELEASE

        self._scratch = tempfile.TemporaryDirectory()
        blank = Path(self._scratch.name, RELEASE.packaged_blank().name)
        RELEASE.make_blank(blank)
        build_data["force_include"][str(blank)] = f"tfdbg_sql/_bundled/blank/{blank.name}"
