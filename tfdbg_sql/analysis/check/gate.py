"""Runs the rules on runs, and turns their rows into findings."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import filterfalse
from pathlib import Path

from tfdbg_sql.analysis.check.answers import stored_answers
from tfdbg_sql.analysis.check.causes import CAUSES, Finding, in_order_of_cause
from tfdbg_sql.analysis.check.config import Config, Ignore, read_config
from tfdbg_sql.analysis.check.rules import SEVERITIES, Rule, find_rules
from tfdbg_sql.analysis.facts import Fact
from tfdbg_sql.analysis.places import IN_TRAINING, PLACE, add_layers
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.query.caveats import is_recorded
from tfdbg_sql.query.runner import Row, Runner

# How the message of an info begins, here and in the rules, when the run could not show the fault.
NOT_JUDGED = "Not judged"


class Findings(list[Finding]):
    """What `check` found, causes first, with the `runs` and `rules` that it used."""

    def __init__(self, runs: Sequence[str], rules: Sequence[str]) -> None:
        super().__init__()
        self.runs, self.rules = list(runs), list(rules)
        self.ignored: list[tuple[Ignore, int]] = []  # With how many findings each removed.

    @property
    def passed(self) -> bool:
        """Whether there is no warning and no error."""
        return all(finding["severity"] == "info" for finding in self)


def worth_telling(findings: Iterable[Finding]) -> list[Finding]:
    """The warnings and errors, and a flat loss."""
    flat = (f for f in findings if f["severity"] != "info" or f["rule"] == "flat_loss")
    return [finding for finding in flat if not finding["message"].startswith(NOT_JUDGED)]


def check(
    runner: Runner,
    runs: Sequence[str],
    baseline: str | None,
    config_path: Path | None,
    repeat_ids: Sequence[int] = (),
) -> Findings:
    """Judge runs by the rules. Where a rule's query has no words, the `message` is a `Fact`."""
    known = find_rules(runner.library)
    config = read_config(config_path, known) if config_path else Config()
    rules = [
        rule
        for rule in known.values()
        if not config.turns_off(rule.name) and (baseline is not None or not rule.needs_baseline)
    ]
    findings = Findings(runs, [rule.name for rule in rules])
    found = {}
    for run in runs:
        judge = _Judge(runner, run, baseline, config, repeat_ids)
        found[run] = [finding for rule in rules for finding in judge.findings(rule)]
        add_layers(runner, run, found[run])

    # An ignored cause explains nothing.
    for ignore in (each for each in config.ignores if not each.is_whole_rule):
        findings.ignored.append((ignore, sum(sum(map(ignore.matches, f)) for f in found.values())))
        found = {run: list(filterfalse(ignore.matches, of_run)) for run, of_run in found.items()}
    for of_run in found.values():
        findings += (ordered := in_order_of_cause(of_run))
        _say_what_was_ruled_out(ordered, findings.rules)
    return findings


def _say_what_was_ruled_out(findings: list[Finding], rules: list[str]) -> None:
    for flat in (f for f in findings if f["rule"] == "flat_loss" and not f["caused_by"]):
        if not isinstance(flat["message"], str):
            continue
        if any(each["rule"] == "nonfinite" and each["severity"] != "info" for each in findings):
            flat["message"] = Fact("after_harm", text=flat["message"])
        else:
            spoken = {each["rule"]: each["message"] for each in findings if each["rule"] in CAUSES}
            suspects = [r for r, text in spoken.items() if not str(text).startswith(NOT_JUDGED)]
            silent = [rule for rule in CAUSES if rule in rules and rule not in spoken]
            flat["message"] = Fact(
                "no_cause", text=flat["message"], silent=silent, suspects=suspects
            )


class _Judge:
    def __init__(
        self, runner: Runner, run: str, baseline: str | None, config: Config, repeats: Sequence[int]
    ) -> None:
        self._repeat_ids = list(repeats)
        self._runner, self._run, self._baseline, self._config = runner, run, baseline, config
        self._info = runner.run_info(run)
        self._is_recorded = cache(partial(is_recorded, runner, self._info["run_id"]))
        self._stored = stored_answers(runner, self._info["run_id"])

    def findings(self, rule: Rule) -> Iterator[Finding]:
        for columns in rule.query.needs:
            if not any(map(self._is_recorded, columns)):
                lack = Fact("not_recorded", columns=columns, mode=self._info["mode"])
                yield self._finding(rule, {"severity": "info"}, lack)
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
        if rule.name == "divergence" and self._repeat_ids:
            yield from self._among_repeats(rule, arguments)
            return
        is_stored = rule.query.builtin and len(arguments) == 1 and rule.name in self._stored
        rows = (
            self._stored[rule.name]
            if is_stored
            else self._runner.query(rule.query.name, **arguments)
        )
        for row in rows:
            text = str(row.get("message") or rule.query.title)
            yield self._finding(rule, row, text or Fact("no_message", query=rule.query.name))

    def _among_repeats(self, rule: Rule, arguments: dict[str, object]) -> Iterator[Finding]:
        """The query knows no repeats. Where their spread decides, only its infos stand."""
        from tfdbg_sql.analysis.compare.comparison import judge
        from tfdbg_sql.analysis.compare.origin import describe_departure
        from tfdbg_sql.analysis.compare.pair import paired
        from tfdbg_sql.analysis.compare.remarks import of_spread

        ids = {
            "baseline_id": self._runner.run(self._baseline)[0],
            "candidate_id": self._info["run_id"],
        }
        values = self._runner.resolve(rule.query, arguments)
        tolerances = {name: values[name] for name in ("rtol", "atol")}
        with paired(self._runner, ids, tolerances) as pair:
            spread = judge(pair, self._repeat_ids).spread
        if spread and spread.departure:
            origin = describe_departure(spread.departure)
            fact = Fact("departs", origin=origin, baseline=self._baseline)
            place = origin | {"op_type": None, "op_name": None, "severity": "error"}
            yield self._finding(rule, place, fact)
        elif spread and spread.first_gap:
            yield self._finding(rule, {}, Fact("few_repeats", **spread.first_gap))
        elif spread:
            said = Fact("within_spread", facts=list(of_spread(spread)))
            yield self._finding(rule, {"severity": "info"}, said)
        for row in self._runner.query(rule.query.name, **arguments):
            if not spread or row["severity"] == "info":
                yield self._finding(rule, row, row["message"])

    def _finding(self, rule: Rule, row: Row, message: str | Fact) -> Finding:
        severity = str(row.get("severity") or "warning").lower()
        if severity not in SEVERITIES:
            raise TfdbgSqlError(
                f"{rule.query.path}: severity must be error, warning or info, not {severity!r}"
            )
        if severity != "info":
            severity = self._config.severities.get(rule.name, severity)
        head = {"run": self._run, "rule": rule.name, "severity": severity, "message": message}
        explains = said if isinstance(said := row.get("explains"), list) else []
        place = {key: row.get(key) for key in PLACE + IN_TRAINING}
        return head | place | {"caused_by": None, "explains": explains}
