"""A saved query: one SQL file, and what its header says of it."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.query.text import placeholders, without_terminator
from tfdbg_sql.text_files import read_text

Value = str | int | float | bool | None

KINDS = ("table", "view", "scalar")
_ENTRY = re.compile(r"--\s?([a-z][a-z_-]*):(?:\s+(.*))?")
_CONTINUATION = re.compile(r"--(?:\s{2,}|\t)(\S.*)")
_PARAM = re.compile(
    r"(?P<name>[A-Za-z_]\w*)\s+(?P<type>[A-Za-z][\w\[\]]*)"
    r"(?:\s*=\s*(?P<default>'(?:[^']|'')*'|[^|]*?))?\s*(?:\|\s*(?P<description>.*))?"
)
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_EXPECTED = {
    "INTEGER": "a whole number",
    "BIGINT": "a whole number",
    "DOUBLE": "a number",
    "BOOLEAN": "true or false",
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
        if value is None:
            return None
        text = str(value)
        try:
            match self.type:
                case "INTEGER" | "BIGINT":
                    return int(text)
                case "DOUBLE":
                    return float(text)
                case "BOOLEAN":
                    return _BOOLEANS[text.lower()]
        except (ValueError, KeyError):
            raise TfdbgSqlError(
                f"{self.name} must be {_EXPECTED[self.type]}, not {text!r}"
            ) from None
        return text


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


def parse_query(text: str, path: Path, *, builtin: bool = True) -> SavedQuery:
    """Parse a query. A user's needs no header, and its undeclared `$name` is a parameter too."""
    header, body = _split(text)
    sql = without_terminator(body)
    if not sql:
        raise TfdbgSqlError("the file holds no SQL")
    params = [_param(line) for line in header.pop("param", [])]
    declared = {param.name for param in params}
    for name in placeholders(sql):
        if name not in declared:
            if builtin:
                raise TfdbgSqlError(f"${name} has no `-- param:` line")
            params.append(Param(name, "RUN" if name == "run" else "VARCHAR"))
    is_relation = builtin and path.parent.name == "relations"
    kind = header.pop("kind", ["view" if is_relation else "table"])[-1]
    if builtin and kind not in KINDS:
        raise TfdbgSqlError(f"kind must be one of {', '.join(KINDS)}, not {kind!r}")
    columns = (line.partition("|") for line in header.pop("column", []))
    private = builtin and path.stem.startswith("_")
    return SavedQuery(
        name=path.stem[1:] if private else path.stem,
        path=path,
        sql=sql,
        kind=kind if builtin else "table",
        private=private,
        builtin=builtin,
        title=" ".join(header.pop("title", [])),
        use=" ".join(header.pop("use", [])),
        like=header.pop("like", [""])[-1] or None,
        needs=_needs(" ".join(header.pop("needs", []))),
        params=tuple(params),
        columns={name.strip(): description.strip() for name, _, description in columns},
        extra={key: "\n".join(lines) for key, lines in header.items()},
    )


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
