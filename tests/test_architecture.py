"""Imports run one way: from presentation, through the warehouse, down to bytes and tables."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "tfdbg_sql"
DATABASE = {"duckdb", "sqlalchemy", "alembic", "store"}
WIRE = {"google", "google_crc32c", "dump"}
TOP = {"warehouse", "cli", "web"}
FORBIDDEN = {
    "dump": DATABASE | TOP | {"ingest", "link", "query", "access", "record"},
    "store": WIRE | TOP | {"ingest", "link", "query", "access", "record"},
    "link": WIRE | TOP | {"ingest", "access", "record"},
    "query": WIRE | TOP | {"ingest", "link", "access", "record"},
    "ingest": TOP | {"record"},
    "warehouse": {"cli", "web"},
    "cli": DATABASE | WIRE | {"link", "access"},
    "web": DATABASE | WIRE | {"link", "access", "cli"},
}


def imports(path):
    """The top-level packages, and the parts of our own, that a file imports anywhere."""
    for node in ast.walk(ast.parse(path.read_text())):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        yield from (name.removeprefix("tfdbg_sql.").partition(".")[0] for name in names)


def part(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


@pytest.mark.parametrize("layer", FORBIDDEN)
def test_import_directions(layer):
    wrong = [
        (path.name, name)
        for path in PACKAGE.rglob("*.py")
        if part(path) == layer
        for name in imports(path)
        if name in FORBIDDEN[layer]
    ]
    assert wrong == []


def test_only_the_recorder_imports_tensorflow():
    users = {part(p) for p in PACKAGE.rglob("*.py") if {"tensorflow", "keras"} & set(imports(p))}
    assert users == {"record"}


def test_migrations_do_not_import_the_live_tables():
    for path in (PACKAGE.parent / "migrations").rglob("*.py"):
        assert "store" not in set(imports(path)), path
