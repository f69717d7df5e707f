"""A rule is a saved query whose name begins with `check_`, and whose rows are findings."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.query.library import Library
from tfdbg_sql.query.saved import Param, SavedQuery

PREFIX = "check_"
SEVERITIES = ("error", "warning", "info")
_GIVEN_BY_THE_GATE = ("run", "baseline")


@dataclass(frozen=True)
class Rule:
    name: str
    query: SavedQuery = field(repr=False)

    @property
    def needs_baseline(self) -> bool:
        return any(param.name == "baseline" for param in self.query.params)

    @property
    def thresholds(self) -> Mapping[str, Param]:
        return {p.name: p for p in self.query.params if p.name not in _GIVEN_BY_THE_GATE}


def find_rules(library: Library) -> dict[str, Rule]:
    """The built-in rules, then the user's."""
    rules = {}
    for name in library.names():
        if name.startswith(PREFIX):
            query = library[name]
            if not any(param.name == "run" for param in query.params):
                raise TfdbgSqlError(
                    f"{query.path}: a rule must judge one run; add WHERE run = $run"
                )
            rule = Rule(name.removeprefix(PREFIX), query)
            rules[rule.name] = rule
    return rules
