"""The TOML file of `check`: thresholds, severities and ignores.

A key that is not understood is an error, since a gate must not differ silently from its file.
"""

import math
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from tfdbg_sql.analysis.check.rules import SEVERITIES, Rule
from tfdbg_sql.errors import TfdbgSqlError, suggestion
from tfdbg_sql.query.saved import Param, Value
from tfdbg_sql.text_files import read_text

_IGNORE_TYPES = {"rule": str, "op": str, "file": str, "line": int, "reason": str}


@dataclass(frozen=True)
class Ignore:
    """Matches the findings of which all that it names is true."""

    rule: str | None = None
    op: str | None = None
    file: str | None = None
    line: int | None = None
    reason: str | None = None

    @property
    def is_whole_rule(self) -> bool:
        return self.op is None and self.file is None

    def matches(self, finding: Mapping[str, Any]) -> bool:
        return (
            self.rule in (None, finding["rule"])
            and self.line in (None, finding["line"])
            and (self.file is None or _ends_in(finding["file_path"], self.file))
            and (
                self.op is None
                or self.op == finding["op_type"]
                or _ends_in(finding["op_name"], self.op)
            )
        )


@dataclass(frozen=True)
class Config:
    thresholds: dict[str, dict[str, Value]] = field(default_factory=dict)
    severities: dict[str, str] = field(default_factory=dict)
    ignores: list[Ignore] = field(default_factory=list)

    def turns_off(self, rule: str) -> bool:
        return any(ignore.rule == rule and ignore.is_whole_rule for ignore in self.ignores)


def read_config(path: Path, rules: Mapping[str, Rule]) -> Config:
    text = read_text(path)
    try:
        return parse_config(text, rules)
    except TfdbgSqlError as error:
        raise TfdbgSqlError(f"{path}: {error}") from None


def parse_config(text: str, rules: Mapping[str, Rule]) -> Config:
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise TfdbgSqlError(f"this is not TOML: {error}") from None
    for key in document:
        _require_known(key, ("rules", "ignore"), "table")
    tables, ignores = document.get("rules", {}), document.get("ignore", [])
    if not isinstance(tables, dict) or not all(isinstance(t, dict) for t in tables.values()):
        raise TfdbgSqlError("write the settings of each rule under [rules.NAME]")
    if not isinstance(ignores, list) or not all(isinstance(entry, dict) for entry in ignores):
        raise TfdbgSqlError("write each ignore under its own [[ignore]], with two brackets")

    config = Config(ignores=[_ignore(entry, rules) for entry in ignores])
    for name, table in tables.items():
        _require_known(name, rules, "rule")
        thresholds = rules[name].thresholds
        for key, value in table.items():
            _require_known(key, [*thresholds, "severity"], f"setting of {name}")
            if key in thresholds:
                config.thresholds.setdefault(name, {})[key] = _threshold(thresholds[key], value)
            else:
                value = value.lower() if isinstance(value, str) else value
                _require_known(value, SEVERITIES, "severity")
                config.severities[name] = value
    return config


def _threshold(param: Param, value: object) -> Value:
    if not isinstance(value, str | int | float):
        raise TfdbgSqlError(f"{param.name} takes one number or text, not {value}")
    converted = param.convert(value)
    if isinstance(converted, float) and math.isnan(converted):
        raise TfdbgSqlError(f"{param.name} must be a number, not nan")
    return converted


def _ignore(entry: dict[str, Any], rules: Mapping[str, Rule]) -> Ignore:
    for key, value in entry.items():
        _require_known(key, _IGNORE_TYPES, "key of [[ignore]]")
        if type(value) is not _IGNORE_TYPES[key] or (value == "" and key != "reason"):
            wanted = "a whole number" if key == "line" else "one text in quotes"
            raise TfdbgSqlError(f"{key} of an [[ignore]] must be {wanted}, not {value!r}")
    ignore = Ignore(**entry)
    if ignore.rule is not None:
        _require_known(ignore.rule, rules, "rule")
    if ignore.line is not None and ignore.file is None:
        raise TfdbgSqlError(f'the [[ignore]] of line {ignore.line} needs its file = "NAME.py"')
    if ignore.rule is None and ignore.is_whole_rule:
        raise TfdbgSqlError("an [[ignore]] must name a rule, an op or a file")
    return ignore


def _require_known(name: object, known: Collection[str], what: str) -> None:
    if not isinstance(name, str) or name not in known:
        hint = suggestion(str(name), known, f"use one of {', '.join(known)}")
        raise TfdbgSqlError(f"{name!r} is no {what}; {hint}")


def _ends_in(path: str | None, pattern: str) -> bool:
    """Whether the last parts of a file's path, or of an op's name, are or match the pattern."""
    if path is None:
        return False
    path = "/" + path.replace("\\", "/").lstrip("/")
    pattern = "/" + pattern.replace("\\", "/").removeprefix("./").lstrip("/")
    return path.endswith(pattern) or fnmatchcase(path, f"*{pattern}")
