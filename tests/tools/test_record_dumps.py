"""The committed dumps are what the programs beside them say, and name no real machine."""

import re
import tarfile

import pytest

from tests import scenarios
from tests.tools.record_dumps import (
    PROGRAMS,
    payloads,
    read_recipes,
    record,
    with_snapshots,
)
from tfdbg_sql.dump.messages import DebugEvent
from tfdbg_sql.report.json import plain

RECIPES = read_recipes()
ARCHIVES = sorted(path.name.removesuffix(".tar.xz") for path in scenarios.DUMPS.glob("*.tar.xz"))
DEMO = PROGRAMS.parents[1] / "tfdbg_sql" / "demo"


def events(dump, kind):
    return [DebugEvent.FromString(p) for path in dump.rglob(f"*.{kind}") for p in payloads(path)]


def assert_made_by(dump, recipe):
    own_files = set()
    for source in (event.source_file for event in events(dump, "source_files")):
        # Python 3.7 leaves the path of a script relative.
        path = source.file_path.decode().removeprefix(recipe.project + "/")
        if path.startswith(("/", "<")):
            assert re.match(r"(/opt)?/venv/lib/|/usr/lib/|/tmp/__autograph|<", path)
            assert not source.lines
        else:
            file = recipe.program.parent / path
            assert b"\n".join(source.lines) == file.read_bytes(), f"record {dump.name} again"
            own_files.add(file)
    assert recipe.program in own_files
    if recipe.then:
        assert (PROGRAMS / recipe.then.split()[0]).exists()
    if recipe.tensorflow:
        [release] = {event.debug_metadata.tensorflow_version for event in events(dump, "metadata")}
        assert release.decode().startswith(recipe.tensorflow + ".")


def test_each_archive_has_its_recipes():
    assert RECIPES.keys() == {*ARCHIVES, "demo"}


@pytest.mark.parametrize("group", ARCHIVES)
def test_each_dump_was_recorded_from_its_program_as_it_stands(group, dumps):
    with tarfile.open(scenarios.DUMPS / f"{group}.tar.xz") as archive:
        packed = {member.name.partition("/")[0] for member in archive}
    recipes = with_snapshots(RECIPES[group])
    assert packed == recipes.keys()
    for name, recipe in recipes.items():
        assert_made_by(dumps / name, recipe)


def test_demo_was_recorded_from_the_example_as_it_stands():
    assert_made_by(DEMO, RECIPES["demo"]["demo"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "is_torn"), [("log_of_zero", False), ("unbuffered_sigkill", True)]
)
def test_a_dump_that_is_made_again_has_the_known_answer(warehouse, tmp_path, name, is_torn):
    recipe = RECIPES["basics"][name]
    record(tmp_path, name, recipe)
    assert_made_by(tmp_path / name, recipe)
    [run] = warehouse.ingest(tmp_path / name).runs
    assert ("torn_tail" in run.losses) == is_torn
    [case] = (case for case in scenarios.cases("explain", "basics") if case["dump"] == name)
    assert scenarios.is_right(case, plain(warehouse.explain(name)))
