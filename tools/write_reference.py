"""Write docs/reference/ from the code: `make docs`. A test fails while those pages are stale."""

import dataclasses
import inspect
import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import typer

import tfdbg_sql
from tfdbg_sql.api.upkeep import RELEASE
from tfdbg_sql.cli.app import app

FOLDER = Path(__file__).parent.parent / "docs" / "reference"
NOTICE = "<!-- Written by tools/write_reference.py. Change the source, then run `make docs`. -->"


def table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    def line(cells: Iterable[object]) -> str:
        escaped = (str(cell).replace("|", "\\|").replace("\n", " ") for cell in cells)
        return "| " + " | ".join(escaped) + " |"

    names = list(header)
    return "\n".join([line(names), "|" + "---|" * len(names), *map(line, rows)])


def relations() -> dict[tuple[str, str], list[tuple[str, str, str]]]:
    """The columns of each public relation, by its name and comment."""
    with RELEASE.scratch_warehouse() as path:
        rows = tfdbg_sql.Warehouse(path).sql(
            """
            SELECT v.view_name, v.comment, c.column_name, c.data_type, c.comment
            FROM duckdb_views() AS v JOIN duckdb_columns() AS c ON c.table_oid = v.view_oid
            WHERE v.schema_name = 'main' AND NOT v.internal
            ORDER BY v.view_name, c.column_index
            """
        )
    grouped = itertools.groupby(rows.tuples(), key=lambda row: row[:2])
    return {relation: [row[2:] for row in columns] for relation, columns in grouped}


def schema_page() -> Iterator[str]:
    found = relations()
    yield "# Relations"
    yield (
        "These views are the public schema. NULL means that the dump did not record the value. "
        "What stands in the schema `internal` may change in any release."
    )
    yield table(["Relation", "One row for"], ((f"[`{n}`](#{n})", text) for n, text in found))
    for (name, _), columns in found.items():
        yield f"## {name}"
        yield table(["Column", "Type", "Meaning"], ((f"`{n}`", t, c) for n, t, c in columns))


def saved_queries() -> list[tfdbg_sql.SavedQuery]:
    with RELEASE.scratch_warehouse() as path:
        warehouse = tfdbg_sql.Warehouse(path)
        return [warehouse.describe_query(query.name) for query in warehouse.queries()]


def queries_page() -> Iterator[str]:
    queries = saved_queries()
    queries.sort(key=lambda query: (query.topic, query.name))
    yield "# Saved queries"
    yield (
        "Run one with `tfdbg-sql query NAME -p KEY=VALUE`, with `Warehouse.query`, or in SQL as a "
        "table macro: required parameters by position, the others as `p_KEY := VALUE`."
    )
    index = ((q.topic, f"[`{q.name}`](#{q.name})", q.title) for q in queries)
    yield table(["Topic", "Query", "Answers"], index)
    for query in queries:
        yield f"## {query.name}"
        needs = ", ".join(" or ".join(f"`{name}`" for name in group) for group in query.needs)
        yield f"{query.title}. {query.use}" + (f" Needs {needs}." if needs else "")
        if query.params:
            yield table(
                ["Parameter", "Type", "Default", "Meaning"],
                ((f"`{p.name}`", p.type, _default(p), p.description) for p in query.params),
            )
        yield table(["Column", "Meaning"], ((f"`{n}`", text) for n, text in query.columns.items()))


def _default(param: Any) -> str:
    if param.required:
        return "required"
    return "NULL" if param.default is None else f"`{param.default}`"


def commands(name: str = "tfdbg-sql", command: Any = None) -> Iterator[tuple[str, Any]]:
    """Each command with its full name."""
    command = command or typer.main.get_command(app)
    yield name, command
    for child_name, child in getattr(command, "commands", {}).items():
        if not child.hidden:
            yield from commands(f"{name} {child_name}", child)


def commands_page() -> Iterator[str]:
    yield "# Commands"
    yield (
        "Answers go to standard output; progress and remarks to standard error. The exit status is "
        "0 when done, 1 when `check` finds something or `diff` is not `identical`, and 2 on an "
        'error. In JSON, non-finite numbers are the strings `"NaN"`, `"Infinity"` and '
        '`"-Infinity"`.'
    )
    for name, command in commands():
        yield f"## {name}"
        yield inspect.cleandoc(command.help or "")
        params = [p for p in command.params if not getattr(p, "hidden", False)]
        if params:
            yield table(["Argument or option", "Meaning"], map(_param_row, params))


def choices(param: Any) -> list[str]:
    return list(getattr(param.type, "choices", ()))


def _param_row(param: Any) -> tuple[str, str]:
    """Not from `--help`, whose layout changes with the version of Typer."""
    is_option = param.param_type_name == "option"
    value = (
        ""
        if getattr(param, "is_flag", False)
        else "|".join(choices(param)) or param.metavar or param.name.upper()
    )
    words = [", ".join([*param.opts, *param.secondary_opts]) if is_option else "", value]
    notes = [param.help or ""]
    if is_option and value and param.default is not None:
        notes.append(f"Default: `{param.default}`.")
    if param.envvar:
        notes.append(f"Also from `{param.envvar}`.")
    return f"`{' '.join(words).strip()}`", " ".join(notes)


def members(cls: type) -> dict[str, Any]:
    """The public methods and properties that a class of ours defines."""
    return {
        name: member
        for name, member in vars(cls).items()
        if not name.startswith("_") and (inspect.isfunction(member) or isinstance(member, property))
    }


def _signature(name: str, function: Any) -> str:
    signature = inspect.signature(function)
    shown = [param for param in signature.parameters.values() if param.name != "self"]
    text = str(signature.replace(parameters=shown))
    text = re.sub(r"<class ('.*?')>", r"\1", text)
    unquoted = re.sub(r"(: |-> )(['\"])(.*?)\2", r"\1\3", text)
    # Python versions differ in the module paths that they print.
    return name + re.sub(r"\b(?:[a-z_]+\.)+(?=[A-Z])", "", unquoted)


def python_page() -> Iterator[str]:
    yield "# Python"
    yield "The names that `tfdbg_sql` exports are public. Its submodules are not."
    for name in sorted(tfdbg_sql.__all__, key=lambda name: (name != "Warehouse", name.lower())):
        thing = getattr(tfdbg_sql, name)
        thing = thing.__wrapped__ if inspect.ismodule(thing) else thing
        yield f"## {name}"
        if name == "Warehouse" or not inspect.isclass(thing):
            yield f"```python\n{_signature(name, thing)}\n```"
        if not (inspect.getdoc(thing) or "").startswith(f"{name}("):
            yield _prose(thing)
        if dataclasses.is_dataclass(thing):
            names = (f.name for f in dataclasses.fields(thing) if not f.name.startswith("_"))
            yield "Fields: " + ", ".join(f"`{field}`" for field in names) + "."
        for member_name, member in members(thing).items() if inspect.isclass(thing) else ():
            yield f"### {name}.{member_name}"
            if not isinstance(member, property):
                yield f"```python\n{_signature(member_name, member)}\n```"
            yield _prose(member)


def _prose(thing: Any) -> str:
    """A docstring, with its `Args:` as a list."""
    text = (inspect.getdoc(thing) or "").replace("Args:\n", "")
    return re.sub(r"(?m)^ {8}", "  ", re.sub(r"(?m)^ {4}(\w+):", r"- `\1`:", text))


def pages() -> dict[Path, str]:
    written = {
        "schema.md": schema_page,
        "queries.md": queries_page,
        "commands.md": commands_page,
        "python.md": python_page,
    }
    return {
        FOLDER / name: "\n\n".join([NOTICE, *filter(None, page())]) + "\n"
        for name, page in written.items()
    }


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for file, content in pages().items():
        file.write_text(content, encoding="utf-8")
