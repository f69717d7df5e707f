"""The committed dumps are what the programs beside them say, and name no real machine."""

import re
import tarfile
import tomllib

import pytest

from tests import scenarios
from tests.tools.record_dumps import PROGRAMS, payloads
from tfdbg_sql.dump.messages import DebugEvent

RECORDINGS = tomllib.loads((PROGRAMS / "recordings.toml").read_text())
DEMO = PROGRAMS.parents[1] / "tfdbg_sql" / "demo"


def assert_sources_match(dump, recipe):
    recipe = recipe if isinstance(recipe, dict) else {"run": recipe}
    program = PROGRAMS / recipe["run"].split()[0]
    project = recipe.get("project", "/project") + "/"
    (records,) = dump.glob("*.source_files")
    own_files = set()
    for payload in payloads(records):
        source = DebugEvent.FromString(payload).source_file
        path = source.file_path.decode()
        if path.startswith(project):
            file = program.parent / path.removeprefix(project)
            assert b"\n".join(source.lines) == file.read_bytes(), f"record {dump.name} again"
            own_files.add(file)
        else:
            assert re.match(r"/venv/lib/|/usr/lib/|/tmp/__autograph|<", path)
            assert not source.lines
    assert program in own_files


@pytest.mark.parametrize("group", sorted(RECORDINGS.keys() - {"demo"}))
def test_archive_was_recorded_from_the_programs_as_they_stand(group, tmp_path):
    with tarfile.open(scenarios.DUMPS / f"{group}.tar.xz") as archive:
        sources = (member for member in archive if member.name.endswith(".source_files"))
        archive.extractall(tmp_path, sources, filter="data")
    assert {dump.name for dump in tmp_path.iterdir()} == RECORDINGS[group].keys()
    for name, recipe in RECORDINGS[group].items():
        assert_sources_match(tmp_path / name, recipe)


def test_demo_was_recorded_from_the_example_as_it_stands():
    assert_sources_match(DEMO, RECORDINGS["demo"]["demo"])
