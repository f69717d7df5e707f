"""The command: exit status, formats, the TOML file and a user's rules."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests import commands
from tfdbg_sql import TfdbgSqlError
from tfdbg_sql.analysis.check.config import Ignore, parse_config
from tfdbg_sql.analysis.check.rules import find_rules
from tfdbg_sql.analysis.places import IN_TRAINING, PLACE
from tfdbg_sql.query.library import Library

DOCS = Path(__file__).parents[2] / "docs"
MANUAL = "".join((DOCS / f"{page}.md").read_text() for page in ("comparing-runs", "not-learning"))
RULES = find_rules(Library())


def block(language):
    return re.search(f"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


@pytest.fixture
def check(warehouse_of):
    warehouse = warehouse_of("broadcast", "broadcast_fixed")
    return lambda *arguments: commands.run(warehouse, "check", *arguments)


def test_json_and_exit_status(check):
    done = check("broadcast", "broadcast_fixed", "--format", "json")
    findings = json.loads(done.stdout)
    assert done.exit_code == 1
    keys = {"run", "rule", "severity", "message", "caused_by", *PLACE, *IN_TRAINING}
    assert all(finding.keys() == keys for finding in findings)
    assert [(f["run"], f["rule"]) for f in findings if f["severity"] != "info"] == [
        ("broadcast", "broadcast")
    ]


def test_a_mode_that_cannot_judge_says_so_and_passes(check):
    done = check("broadcast_fixed")
    assert done.exit_code == 0
    assert re.search(r"info: .*nonfinite", done.stdout)
    assert "broadcast_fixed passed; 4 of 23 rules could judge it" in done.stdout


@pytest.mark.slow
def test_junit(check, tmp_path):
    done = check("broadcast", "--junit", tmp_path / "check.xml")
    assert "warning: broadcast  /project/broadcast.py:19, Sub sub, step 0" in done.stdout
    [suite] = ElementTree.parse(tmp_path / "check.xml").getroot()
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["23", "1", "19"]
    [failed] = suite.findall("testcase[failure]")
    assert (failed.get("name"), failed.get("line")) == ("broadcast", "19")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("toml", "status"),
    [
        ('[[ignore]]\nrule = "broadcast"', 0),
        ('[[ignore]]\nfile = "broadcast.py"\nline = 19', 0),
        ('[[ignore]]\nfile = "broadcast.py"\nline = 20', 1),
        ('\ufeff[rules.broadcast]\r\nseverity = "info"\r\n', 0),
        ('[rules.broadcast]\nseverity = "INFO"', 0),
    ],
)
def test_config(check, tmp_path, toml, status):
    (tmp_path / "check.toml").write_bytes(toml.encode())
    assert check("broadcast", "--config", tmp_path / "check.toml").exit_code == status


@pytest.mark.parametrize(
    ("ignore", "matches"),
    [
        (Ignore(op="Sub"), True),
        (Ignore(op="loss/sub_1"), True),
        (Ignore(op="teacher/*"), True),
        (Ignore(op="sub"), False),
        (Ignore(file="src/losses.py", line=3), True),
        (Ignore(file="ses.py"), False),
        (Ignore(rule="dead_units", op="Sub"), False),
    ],
)
def test_what_an_ignore_matches(ignore, matches):
    finding = {"rule": "broadcast", "op_type": "Sub", "op_name": "teacher/loss/sub_1", "line": 3}
    assert ignore.matches(finding | {"file_path": "C:\\src\\losses.py"}) is matches


@pytest.mark.parametrize(
    ("toml", "words"),
    [
        ("[rule.broadcast]", "did you mean 'rules'"),
        ("[rules.dead_unit]", "did you mean 'dead_units'"),
        ("[rules.dead_units]\nmin_step = 2", "did you mean 'min_steps'"),
        ("[rules.dead_units]\nmin_steps = 2.5", "whole number"),
        ("[rules.dead_units]\nmin_share = nan", "not nan"),
        ("[rules.dead_units]\nrun = 'other'", "no setting"),
        ("[rules.dead_units]\nseverity = ['info']", "no severity"),
        ("[rules]\nbroadcast = false", "[rules.NAME]"),
        ("[ignore]\nrule = 'broadcast'", "two brackets"),
        ("[[ignore]]\nrule = 'brodcast'", "did you mean 'broadcast'"),
        ("[[ignore]]\nline = 3", "needs its file"),
        ("[[ignore]]\nfile = 'a.py'\nline = '3'", "whole number"),
        ("[[ignore]]\nreason = 'all'", "must name"),
        ("rules = ", "not TOML"),
    ],
)
def test_a_mistake_in_the_config_is_an_error(toml, words):
    with pytest.raises(TfdbgSqlError, match=re.escape(words)):
        parse_config(toml, RULES)


def test_the_manual_is_true():
    assert parse_config(block("toml"), RULES).thresholds["dead_units"] == {"min_share": 0.95}
    tables = MANUAL.partition("## How often they are right")[0]
    for rule in RULES.values():
        [row] = re.findall(rf"^\| `{rule.name}` \|.*", tables, re.MULTILINE)
        if row.count("|") > 4:  # Those of the causes are left to the reference.
            assert all(f"`{name}" in row for name in rule.thresholds)


def test_a_users_rule(check, tmp_path):
    (tmp_path / "check_large_tensor.sql").write_text(block("sql"))
    (tmp_path / "check.toml").write_text("[rules.large_tensor]\nmax_elements = 255")
    options = ("--queries", tmp_path, "--config", tmp_path / "check.toml", "--format", "json")
    findings = json.loads(check("broadcast", *options).stdout)
    ours = [f for f in findings if f["rule"] == "large_tensor"]
    assert {(f["severity"], f["message"]) for f in ours} == {
        ("warning", "It holds 256 elements: split the batch.")
    }
    assert 19 in {f["line"] for f in ours}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ("SELECT 1", "must judge one run"),
        ("SELECT $run, 'fatal' AS severity", "severity must be"),
        ("SELECT $run, $limit", "[rules.mine]"),
        ("SELECT $run FROM nowhere", "check_mine.sql"),
    ],
)
def test_a_broken_rule_is_an_error_and_no_pass(warehouse_of, tmp_path, sql, words):
    (tmp_path / "check_mine.sql").write_text(sql)
    arguments = ("check", "broadcast_fixed", "--queries", tmp_path)
    assert words in commands.refusal(warehouse_of("broadcast_fixed"), *arguments)
