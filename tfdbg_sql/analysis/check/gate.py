"""Runs the rules on runs, and turns their rows into findings."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from tfdbg_sql.analysis.check.config import Config, read_config
from tfdbg_sql.analysis.check.rules import NOT_JUDGED, SEVERITIES, Rule, find_rules
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.query.caveats import how_to_record
from tfdbg_sql.query.runner import Row, Runner
from tfdbg_sql.store.sql_text import identifier

Finding = dict[str, Any]

PLACE = (
    "op_type",
    "op_name",
    "step",
    "iteration",
    "device_name",
    "file_path",
    "line",
    "code",
    "tensor_id",
)


class Findings(list[Finding]):
    """What `check` found, worst first within each run, with the `runs` and `rules` that it used."""

    def __init__(self, runs: Sequence[str], rules: Sequence[str]) -> None:
        super().__init__()
        self.runs, self.rules = list(runs), list(rules)

    @property
    def passed(self) -> bool:
        """Whether there is no warning and no error."""
        return all(finding["severity"] == "info" for finding in self)


def check(
    runner: Runner,
    runs: Sequence[str],
    baseline: str | None,
    config_path: Path | None,
    notify: Callable[[str], None],
) -> Findings:
    known = find_rules(runner.library)
    config = read_config(config_path, known) if config_path else Config()
    rules = [
        rule
        for rule in known.values()
        if not config.turns_off(rule.name) and (baseline is not None or not rule.needs_baseline)
    ]
    findings = Findings(runs, [rule.name for rule in rules])
    for run in runs:
        judge = _Judge(runner, run, baseline, config)
        found = [finding for rule in rules for finding in judge.findings(rule)]
        findings += sorted(found, key=lambda finding: SEVERITIES.index(finding["severity"]))

    for ignore in config.ignores:
        if not ignore.is_whole_rule:
            kept = [finding for finding in findings if not ignore.matches(finding)]
            count = len(findings) - len(kept)
            notify(f"Ignored {count or 'no'} finding{'' if count == 1 else 's'} of {ignore}")
            findings[:] = kept
    return findings


class _Judge:
    def __init__(self, runner: Runner, run: str, baseline: str | None, config: Config) -> None:
        self._runner, self._run, self._baseline, self._config = runner, run, baseline, config
        self._recorded: dict[str, bool] = {}
        [facts] = runner.sql("SELECT run_id, mode FROM main.runs WHERE name = $run", run=run)
        self._run_id, self._mode = facts["run_id"], facts["mode"]

    def findings(self, rule: Rule) -> Iterator[Finding]:
        for columns in rule.query.needs:
            if not any(map(self._is_recorded, columns)):
                yield self._finding(rule, {"severity": "info", "message": self._lacks(columns)})
                return
        arguments: dict[str, object] = {"run": self._run}
        arguments |= self._config.thresholds.get(rule.name, {})
        if rule.needs_baseline:
            arguments["baseline"] = self._baseline
        for name, param in rule.thresholds.items():
            if param.required and name not in arguments:
                raise TfdbgSqlError(
                    f"{rule.query.path}: ${name} has no default; "
                    f"set it under [rules.{rule.name}] in the --config file"
                )
        for row in self._runner.query(rule.query.name, **arguments):
            yield self._finding(rule, row)

    def _finding(self, rule: Rule, row: Row) -> Finding:
        severity = row.get("severity") or "warning"
        if severity not in SEVERITIES:
            raise TfdbgSqlError(
                f"{rule.query.path}: severity must be error, warning or info, not {severity!r}"
            )
        if severity != "info":
            severity = self._config.severities.get(rule.name, severity)
        message = row.get("message") or rule.query.title or f"{rule.query.name} found this."
        head = {"run": self._run, "rule": rule.name, "severity": severity, "message": str(message)}
        return head | {key: row.get(key) for key in PLACE}

    def _is_recorded(self, column: str) -> bool:
        if column not in self._recorded:
            name = identifier("blob_id" if column == "elements" else column)
            self._recorded[column] = bool(
                self._runner.sql(
                    f"SELECT 1 FROM main.tensors WHERE run_id = {self._run_id} "
                    f"AND {name} IS NOT NULL LIMIT 1"
                )
            )
        return self._recorded[column]

    def _lacks(self, columns: Sequence[str]) -> str:
        return (
            f"{NOT_JUDGED}: the run ({self._mode or 'no tensors'}) recorded no "
            f"{' or '.join(columns)}; {how_to_record(columns[0])}."
        )
