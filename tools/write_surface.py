"""Add today's public surface to tests/release/surface.txt: `make docs`. It never removes a line."""

import dataclasses
import inspect
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tfdbg_sql
from tests import commands, scenarios
from tests.web.serving import serving
from tools import write_reference as reference

FILE = Path(__file__).parent.parent / "tests" / "release" / "surface.txt"
DUMPS = [
    "log_of_zero_full_tensor",
    "attention_zero_weights",
    "regression_base",
    "regression_changed",
]
BROKEN, MASKED, BASELINE, CHANGED = DUMPS
# What stands under these keys is named by the data, and not by us.
_DATA_KEYS = {"tags", "losses", "sql", "figures"}


def python() -> Iterator[str]:
    for name in tfdbg_sql.__all__:
        thing = getattr(tfdbg_sql, name)
        yield f"python {name}"
        if dataclasses.is_dataclass(thing):
            fields = (field.name for field in dataclasses.fields(thing))
            yield from (f"python {name}.{field}" for field in fields if not field.startswith("_"))
        if inspect.isclass(thing):
            for member_name, member in reference.members(thing).items():
                yield f"python {name}.{member_name}"
                yield from _parameters(f"{name}.{member_name}", member)
        if name == "Warehouse" or not inspect.isclass(thing):
            yield from _parameters(name, thing.__call__ if inspect.ismodule(thing) else thing)


def _parameters(name: str, function: Any) -> Iterator[str]:
    if isinstance(function, property):
        return
    params = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for position, param in enumerate(params):
        place = "keyword" if param.kind >= param.KEYWORD_ONLY else f"position {position}"
        yield f"python {name}({param.name}) {place}"
    required = [p.name for p in params if p.default is p.empty and not str(p).startswith("*")]
    yield f"python {name} requires {' '.join(required) or 'nothing'}"


def command_line() -> Iterator[str]:
    for name, command in reference.commands():
        yield f"command {name}"
        for param in command.params:
            words = param.opts if param.param_type_name == "option" else [param.name.upper()]
            yield from (f"command {name} {word}" for word in words)
            yield from (f"command {name} {words[0]} {c}" for c in reference.choices(param))
            if param.envvar:
                yield f"variable {param.envvar}"


def sql() -> Iterator[str]:
    for (name, _), columns in reference.relations().items():
        yield from (f"relation {name}.{column} {type_}" for column, type_, _ in columns)
    for query in reference.saved_queries():
        required = ", ".join(param.name for param in query.params if param.required)
        yield f"query {query.name}({required})"
        yield from (f"query {query.name} -p {p.name} {p.type}" for p in query.params)
        yield from (f"query {query.name}.{column}" for column in query.columns)


def _keys(prefix: str, value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for element in value:
            yield from _keys(prefix, element)
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield f"{prefix}.{key}"
            if key not in _DATA_KEYS:
                yield from _keys(f"{prefix}.{key}", inner)


def answers(warehouse: tfdbg_sql.Warehouse, dumps: Path) -> Iterator[str]:
    """The JSON keys of the commands."""
    for words in [
        ["ingest", *(dumps / name for name in DUMPS)],
        ["runs"],
        ["explain", BROKEN],
        ["explain", MASKED],
        ["diff", BASELINE, CHANGED],
        ["check", BROKEN],
        ["doctor", MASKED],
        ["tensor", BROKEN, "Log", "--step", "5"],
        ["query"],
        ["compact"],
    ]:
        printed = commands.run(warehouse, *words, "--format", "json").stdout
        yield from _keys(f"json {words[0]} ", json.loads(printed))


def routes(warehouse: tfdbg_sql.Warehouse) -> Iterator[str]:
    """Each page with the keys of its JSON."""
    origin = warehouse.explain(BROKEN).origin
    assert origin
    run = {"run": BROKEN}
    with serving(warehouse) as site:
        for route, params in {
            "/": {"search": BROKEN},
            "/run": run,
            "/model": run,
            "/tensors": {**run, "step": 5, "nonfinite": 1},
            "/executions": {**run, "step": 5},
            "/tensor": {**run, "id": origin.tensor_id},
            "/source": {**run, "file": origin.file_path, "line": origin.line},
            "/compare": {"baseline": BASELINE, "candidate": CHANGED},
            "/sql": {"query": "run_summary", "p_run": BROKEN},
        }.items():
            yield f"route {route} takes {' '.join(params)}"
            yield from _keys(f"route {route} ", site.json(route, **params))


def surface(dumps: Path) -> set[str]:
    with tempfile.TemporaryDirectory() as scratch:
        warehouse = tfdbg_sql.Warehouse(Path(scratch, "surface.duckdb"))
        return {*python(), *command_line(), *sql(), *answers(warehouse, dumps), *routes(warehouse)}


def promised() -> set[str]:
    return set(FILE.read_text(encoding="utf-8").splitlines()) if FILE.exists() else set()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        lines = promised() | surface(scenarios.unpack(folder))
    FILE.write_text("".join(f"{line}\n" for line in sorted(lines)), encoding="utf-8")
