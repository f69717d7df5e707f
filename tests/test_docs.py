"""The manual's examples run, its outputs are real, and its links lead somewhere."""

import re
import shlex
import shutil
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import duckdb
import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from tests import manual_answers
from tfdbg_sql import Warehouse
from tfdbg_sql.cli.app import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
# The runs that the examples speak of, and the dumps that play them.
RUNS = {"main": "towers", "feature": "towers_mean_penalty", "loop": "loop_v2"}
ALIASES = {"baseline": "main", "last_week": "main", "candidate": "feature", "today": "feature"}
# These need TensorFlow, a cluster or Ctrl-C, or would take a run from the other examples. The rule
# for --queries is run by tests/check/test_gate.py.
NOT_RUN = {"record", "serve", "--follow", "lake", "rm", "--queries"}


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return [body for kind, body in FENCE.findall(read(page)) if kind == language]


def spans(page):
    return re.findall(r"`([^`]+)`", FENCE.sub("", read(page)))


def commands(page):
    """The words of each command that the page shows, in a block or in a sentence."""
    lines = re.findall(r"^(?:[ $-]*|git .*&& )(tfdbg-sql .*)", "\n".join(code(page)), re.MULTILINE)
    return [shlex.split(re.sub(r" > \S+\.\w+$", "", line), comments=True)[1:] for line in lines]


def code(page):
    yield from (body for kind, body in FENCE.findall(read(page)) if kind != "text")
    yield from re.findall(r"^    (\S.*)", FENCE.sub("", read(page)), re.MULTILINE)
    yield from (" ".join(span.split()) for span in spans(page))


def with_known_runs(source):
    return re.sub(r"(?<=['\"])\w+(?=['\"])", lambda name: ALIASES.get(name[0], name[0]), source)


def is_runnable(words):
    """It has no placeholder in capitals, and is more than a command's name."""
    has_placeholder = any(re.fullmatch(r"(\w+=)?\[?[A-Z_]+\]?\.*", word) for word in words)
    return len(words) > 1 and not has_placeholder and not NOT_RUN & set(words)


def run(*words):
    return _run_once(*(ALIASES.get(word, word) for word in words))


@cache
def _run_once(*words):
    return CliRunner().invoke(app, words, catch_exceptions=False, env={"COLUMNS": "100"})


def aggregated(result, aggregate):
    [(value,)] = duckdb.from_arrow(result.arrow()).aggregate(aggregate).fetchall()
    return value


@pytest.fixture(scope="module")
def manual(tmp_path_factory, dumps):
    """A working folder with all that the examples take for granted."""
    folder = tmp_path_factory.mktemp("manual")
    shutil.copytree(dumps / "unbuffered_sigkill", folder / "dump")
    (folder / "check.toml").write_text(*blocks("docs/comparing-runs.md", "toml"))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.delenv("TFDBG_SQL_DB", raising=False)
        patch.delenv("TFDBG_SQL_QUERIES", raising=False)
        # Examples that change the warehouse run here, once, so that no test depends on another.
        assert run("demo").exit_code == run("ingest", "./dump").exit_code == 0
        for name, dump in RUNS.items():
            Warehouse().ingest(dumps / dump, name=name, tags={"sweep": "lr"})
        yield Warehouse()


def each(find, pages=PAGES):
    return [
        pytest.param(found, id=f"{page.stem}-{number}")
        for page in pages
        for number, found in enumerate(find(page))
    ]


@pytest.mark.parametrize("words", each(commands))
def test_a_command_and_its_options_exist(words):
    command, words = typer.main.get_command(app), list(words)
    while words and hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    known = {"--help", *(option for param in command.params for option in param.opts)}
    for word in words:
        if word == "--" or word.endswith(".py"):  # What follows is another program's.
            break
        assert not re.match(r"--?[a-z]", word) or word in known


# These have tests of their own, or their examples take long.
TESTED_ELSEWHERE = ("architecture", "browser", "lake", "performance")
ON_A_WAREHOUSE = [page for page in PAGES if page.stem not in TESTED_ELSEWHERE]
EXAMPLES = {
    " ".join(words): words
    for page in ON_A_WAREHOUSE
    for words in commands(page)
    if is_runnable(words)
}
SENTENCES = [s for page in PAGES for s in spans(page) if re.match(r"(SELECT|FROM) \w", s)]
# Those on training need a recorded sweep, and are run by tests/training/test_sweep.py.
RECIPES = {
    sql.partition("\n")[0]: sql
    for sql in blocks("docs/sql-recipes.md", "sql")
    if "'price'" not in sql and "sweep()" not in sql
}


def test_the_examples_are_those_that_have_an_answer():
    assert EXAMPLES.keys() == manual_answers.COMMANDS.keys()
    assert {*SENTENCES, *RECIPES} == manual_answers.QUERIES.keys()


@pytest.mark.slow
@pytest.mark.parametrize("example", EXAMPLES)
def test_a_command_shows_what_the_manual_says(manual, capfd, example):
    status, patterns = manual_answers.COMMANDS[example]
    done = run(*EXAMPLES[example])
    # The DuckDB shell is a process of its own, and writes past the runner.
    output = done.stderr + done.stdout + capfd.readouterr().out
    assert done.exit_code == status, output
    for pattern in patterns:
        assert re.search(pattern, output, re.MULTILINE), output


@pytest.mark.slow
def test_the_saved_tensor_is_that_of_its_iteration(manual):
    [words] = (words for words in EXAMPLES.values() if "value.npy" in words)
    run(*words)
    assert np.load("value.npy") == np.float32(5.2799973)


@pytest.mark.slow
def test_the_junit_file_holds_the_finding(manual):
    [words] = (words for words in EXAMPLES.values() if "check.xml" in words)
    run(*words)
    failed = ElementTree.parse("check.xml").findall(".//testcase[failure]")
    assert [case.get("name") for case in failed] == ["divergence"]


@pytest.mark.slow
@pytest.mark.parametrize("sql", SENTENCES)
def test_sql_in_a_sentence_gives_its_answer(manual, sql):
    aggregate, expected = manual_answers.QUERIES[sql]
    [(origin,)] = manual.sql("SELECT tensor_id FROM origins WHERE run = 'demo'").tuples()
    sql, aggregate = (text.replace("TENSOR_ID", str(origin)) for text in (sql, aggregate))
    assert aggregated(manual.sql(with_known_runs(sql)), aggregate) == expected


@pytest.mark.slow
@pytest.mark.parametrize("first_line", RECIPES)
def test_a_recipe_gives_its_answer(manual, tmp_path, first_line):
    aggregate, expected = manual_answers.QUERIES[first_line]
    (tmp_path / "recipe.sql").write_text(RECIPES[first_line])
    params = {"run": "demo"} if "$run" in RECIPES[first_line] else {}
    assert aggregated(Warehouse(queries=tmp_path).query("recipe", **params), aggregate) == expected


@pytest.mark.slow
def test_the_python_recipes(manual, capsys):
    names = {}
    exec("".join(blocks("docs/sql-recipes.md", "python")), names)
    history = (row for row in names["history"] if row["op_name"] == "truediv")
    assert [row["nan_count"] for row in history] == [0, 0, 0, 0, 0, 8, 0]
    assert "('demo',)" in capsys.readouterr().out


@pytest.mark.slow
def test_the_gate_in_a_test_fails_on_a_change(manual):
    [example] = blocks("docs/comparing-runs.md", "python")
    with pytest.raises(AssertionError, match="divergence"):
        exec(with_known_runs(example), {})


@pytest.mark.slow
def test_the_whole_explanation_is_real(manual):
    assert blocks("docs/finding-a-nan.md", "text") == [run("explain", "demo").stdout]


@pytest.mark.slow
def test_the_finding_is_real(manual):
    [shown] = blocks("docs/comparing-runs.md", "text")
    assert shown in run("check", "feature", "--baseline", "main").stdout


def test_the_tables_of_rules_list_every_rule():
    pages = (read(f"docs/{page}.md") for page in ("comparing-runs", "not-learning"))
    sections = (page.partition("## The rules")[2].partition("\n## ")[0] for page in pages)
    listed = re.findall(r"^\| `(\w+)`", "".join(sections), re.MULTILINE)
    rules = [query.name for query in Warehouse().queries() if query.name.startswith("check_")]
    assert sorted(f"check_{rule}" for rule in listed) == sorted(rules)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [*PAGES, *sorted(ROOT.glob("docs/*/*.md"))], ids=lambda page: page.stem
)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`]*`", "", FENCE.sub("", read(page)))
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link
