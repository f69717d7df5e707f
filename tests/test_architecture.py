"""Each layer imports only those before it, and the commands and pages use only the api."""

import ast
from pathlib import Path

import pytest

import tfdbg_sql

PACKAGE = Path(__file__).parent.parent / "tfdbg_sql"
# Single modules that any layer may use, and that use no layer.
HELPERS = {"errors", "arrow", "bundled", "startup", "text_files"}
LAYERS = ["dump", "record", "store", "model", "ingest", "query", "analysis", "report", "api"]
FRONTS = ["web", "cli", "pytest_plugin"]  # `serve` starts the server.
# The types in which answers come, besides those that the package exports.
RESULT_TYPES = {"Row", "Progress", *tfdbg_sql.__all__}
LIBRARIES = {
    "tensorflow": {"record"},
    "keras": {"record"},
    "google": {"dump", "record", "ingest"},
    "duckdb": {"store", "model", "ingest", "query", "analysis"},
}


def part(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def nodes(*parts):
    for path in sorted(PACKAGE.rglob("*.py")):
        if part(path) in parts:
            yield from ((path, node) for node in ast.walk(ast.parse(path.read_text())))


def imported(node):
    """The dotted names that a statement imports, wherever it stands."""
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        assert not node.level, "imports are absolute"
        return [f"{node.module}.{alias.name}" for alias in node.names]
    return []


def own_imports(layer):
    """(File, the part of ours that it imports, the name) of each import from another part."""
    for path, node in nodes(layer):
        for top, *rest in (name.split(".") for name in imported(node)):
            if top == "tfdbg_sql" and rest[:1] != [layer]:
                yield path.name, rest[0] if rest else top, rest[-1] if rest else top


def test_every_part_has_its_place():
    parts = {part(path) for path in PACKAGE.rglob("*.py")} - {"__init__", "__main__"}
    assert parts == {*HELPERS, *LAYERS, *FRONTS}


@pytest.mark.parametrize("layer", [*sorted(HELPERS), *LAYERS])
def test_a_layer_imports_only_those_before_it(layer):
    allowed = HELPERS.union(LAYERS[: LAYERS.index(layer)] if layer in LAYERS else ())
    found = [f for f in own_imports(layer) if f[1] not in allowed]
    assert found == []


def test_the_recorder_shares_only_the_wire_format():
    assert {used for _, used, _ in own_imports("record")} <= {"dump", "errors"}
    assert "record" not in {used for layer in LAYERS[:-1] for _, used, _ in own_imports(layer)}


@pytest.mark.parametrize("front", FRONTS)
def test_commands_and_pages_go_through_the_api(front):
    allowed = {*HELPERS, "api", "report", *FRONTS[: FRONTS.index(front)]}
    found = own_imports(front)
    assert [f for f in found if f[1] not in allowed and f[2] not in RESULT_TYPES] == []


def test_commands_and_pages_use_no_private_member():
    def is_private(name):
        return name.startswith("_") and not name.endswith("__")

    wrong = []
    for path, node in nodes(*FRONTS):
        names = [name.rpartition(".")[2] for name in imported(node)]
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) != "self":
            names.append(node.attr)
        wrong += [(path.name, name) for name in names if is_private(name)]
    assert wrong == []


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_library_stays_in_its_layers(library):
    users = {
        part(path)
        for path, node in nodes(*HELPERS, *LAYERS, *FRONTS)
        if library in (name.partition(".")[0] for name in imported(node))
    }
    assert users <= LIBRARIES[library]


def test_migrations_do_not_import_the_live_tables():
    for path in (PACKAGE.parent / "migrations").rglob("*.py"):
        names = [name for node in ast.walk(ast.parse(path.read_text())) for name in imported(node)]
        assert not any(name.startswith("tfdbg_sql.store") for name in names), path
