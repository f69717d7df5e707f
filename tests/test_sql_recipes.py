"""The examples of docs/sql-recipes.md run, and find something."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tfdbg_sql import Warehouse

PAGE = (Path(__file__).parent.parent / "docs/sql-recipes.md").read_text()


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Where the page's commands have been run."""
    folder = tmp_path_factory.mktemp("recipes")
    path = {
        "TFDBG_SQL_DB": "",
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    }
    subprocess.run(
        ["sh", "-ec", "".join(blocks("sh"))], cwd=folder, env=os.environ | path, check=True
    )
    return folder


@pytest.mark.parametrize("sql", blocks("sql"), ids=lambda sql: sql[:30])
def test_sql(folder, tmp_path, sql):
    (tmp_path / "recipe.sql").write_text(sql)
    assert len(Warehouse(folder / "tfdbg.duckdb", queries=tmp_path).query("recipe")) > 0


def test_python(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    exec("".join(blocks("python")), {})
    assert capsys.readouterr().out.endswith("[('demo',)]\n")
