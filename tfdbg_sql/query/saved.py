"""A saved query: one SQL file, and what its header says of it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from tfdbg_sql.bundled import bundled
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.query.text import placeholders, without_terminator
from tfdbg_sql.text_files import read_text

Value = str | int | float | bool | None

GLOSSARY = bundled("queries") / "glossary.sql"
_QUERY = re.compile(r"(\s|--.*\n)*(SELECT|WITH|FROM)\b")
_ENTRY = re.compile(r"--\s?([a-z][a-z_-]*):(?:\s+(.*))?")
_CONTINUATION = re.compile(r"--(?:\s{2,}|\t)(\S.*)")
_PARAM = re.compile(
    r"(?P<name>[A-Za-z_]\w*)\s+(?P<type>[A-Za-z][\w\[\]]*)"
    r"(?:\s*=\s*(?P<default>'(?:[^']|'')*'|[^|]*?))?\s*(?:\|\s*(?P<description>.*))?"
)
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
# How each type is read from text, and what the text must be.
_READERS: dict[str, tuple[Callable[[str], Value], str]] = {
    **dict.fromkeys(("INTEGER", "BIGINT"), (int, "a whole number")),
    "DOUBLE": (float, "a number"),
    "BOOLEAN": (lambda text: _BOOLEANS[text.lower()], "true or false"),
}


@dataclass(frozen=True)
class Param:
    name: str
    type: str
    description: str = ""
    required: bool = True
    default: Value = None

    def convert(self, value: object) -> Value:
        """A value of this type, from itself or from its text."""
        read, expected = _READERS.get(self.type, (str, "text"))
        try:
            return None if value is None else read(str(value))
        except (ValueError, KeyError):
            raise TfdbgSqlError(f"{self.name} must be {expected}, not {str(value)!r}") from None


@dataclass(frozen=True)
class SavedQuery:
    name: str
    path: Path
    sql: str
    kind: str = "table"
    private: bool = False
    builtin: bool = True
    title: str = ""
    use: str = ""
    like: str | None = None
    # Every group must be recorded; any one column of a group will do.
    needs: tuple[tuple[str, ...], ...] = ()
    params: tuple[Param, ...] = ()
    columns: dict[str, str] = field(default_factory=dict)
    # Header keys of no meaning here. The lines of a repeated key are joined by newlines.
    extra: dict[str, str] = field(default_factory=dict)

    @property
    def topic(self) -> str:
        return self.path.parent.name

    @property
    def qualified_name(self) -> str:
        return f"{'internal' if self.private else 'main'}.{self.name}"


def read_query(path: Path, *, builtin: bool = True) -> SavedQuery:
    text = path.read_text(encoding="utf-8") if builtin else read_text(path)
    try:
        return parse_query(text, path, builtin=builtin)
    except TfdbgSqlError as error:
        raise TfdbgSqlError(f"{path}: {error}") from None


@cache
def glossary() -> tuple[list[Param], dict[str, str]]:
    """The parameters and the columns that the built-in files share."""
    header, _ = _split(GLOSSARY.read_text(encoding="utf-8"))
    return list(map(_param, header["param"])), _columns(header["column"])


def parse_query(text: str, path: Path, *, builtin: bool = True) -> SavedQuery:
    """Parse a query. A user's needs no header, and its undeclared `$name` is a parameter too."""
    header, body = _split(text)
    sql = without_terminator(body)
    if not sql:
        raise TfdbgSqlError("the file holds no SQL")
    params = [_param(line) for line in header.pop("param", [])]
    undeclared = [name for name in placeholders(sql) if all(p.name != name for p in params)]
    kind, like = "table", None
    if builtin:
        common = [param for param in glossary()[0] if param.name in undeclared]
        params = [p for p in common if p.required] + params + [p for p in common if not p.required]
        for name in set(undeclared) - {param.name for param in params}:
            raise TfdbgSqlError(f"${name} has no `-- param:` line")
        kind = "scalar" if not _QUERY.match(sql) else "table" if params else "view"
        like = None if path.stem == "tensors" else "tensors"
    else:
        params += [Param(name, "RUN" if name == "run" else "VARCHAR") for name in undeclared]
    private = builtin and path.stem.startswith("_")
    return SavedQuery(
        name=path.stem[1:] if private else path.stem,
        path=path,
        sql=sql,
        kind=kind,
        private=private,
        builtin=builtin,
        title=" ".join(header.pop("title", [])),
        use=" ".join(header.pop("use", [])),
        like=header.pop("like", [""])[-1] or like,
        needs=_needs(" ".join(header.pop("needs", []))),
        params=tuple(params),
        columns=_columns(header.pop("column", [])),
        extra={key: "\n".join(lines) for key, lines in header.items()},
    )


def _columns(lines: list[str]) -> dict[str, str]:
    return {name.strip(): text.strip() for name, _, text in (line.partition("|") for line in lines)}


def _split(text: str) -> tuple[dict[str, list[str]], str]:
    """The header is the first block of comments."""
    header: dict[str, list[str]] = {}
    lines = text.strip().split("\n")
    current: list[str] = []
    for number, line in enumerate(map(str.strip, lines)):
        if not line.startswith("--"):
            return header, "\n".join(lines[number:]).strip()
        if entry := _ENTRY.fullmatch(line):
            current = header.setdefault(entry[1], [])
            current.append(entry[2] or "")
        elif current and (more := _CONTINUATION.fullmatch(line)):
            current[-1] = f"{current[-1]} {more[1]}".strip()
    return header, ""


def _param(line: str) -> Param:
    match = _PARAM.fullmatch(line)
    if not match:
        raise TfdbgSqlError(f"write `-- param: NAME TYPE [= DEFAULT] | TEXT`, not {line!r}")
    param = Param(match["name"], match["type"].upper(), match["description"] or "")
    default = match["default"]
    if default is None:
        return param
    if default.upper() == "NULL":
        default = None
    elif len(default) > 1 and default[0] == default[-1] == "'":
        default = default[1:-1].replace("''", "'")
    return Param(param.name, param.type, param.description, False, param.convert(default))


def _needs(text: str) -> tuple[tuple[str, ...], ...]:
    groups = re.findall(r"\w+(?:\s+or\s+\w+)*", text)
    return tuple(tuple(re.split(r"\s+or\s+", group)) for group in groups)
