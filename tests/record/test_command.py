"""`tfdbg-sql record`, as a real process, from a script to the answer."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tfdbg_sql import Warehouse
from tfdbg_sql.cli.app import app
from tfdbg_sql.record import folders

pytestmark = pytest.mark.slow

PROGRAMS = Path(__file__).parent / "programs"
ONE_BAD_STEP = PROGRAMS / "one_bad_step.py"
RECORD = [sys.executable, "-m", "tfdbg_sql", "record", "--db", "w.duckdb", "--format", "json"]


def record(folder, *arguments, **options):
    return subprocess.run(
        [*RECORD, *arguments], cwd=folder, capture_output=True, text=True, **options
    )


def origin(output):
    answer = json.loads(output)
    place = answer["origin"]
    return answer["verdict"], place["op_name"], place["step"], place["code"].split("# ")[-1]


def test_bad_input_is_found_at_its_argument_and_the_run_is_tagged(tmp_path):
    (tmp_path / "train.py").write_text(ONE_BAD_STEP.read_text())
    git = ["git", "-C", tmp_path, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in (["init"], ["add", "train.py"], ["commit", "--no-gpg-sign", "-m", "Train"]):
        subprocess.run([*git, *words], check=True, capture_output=True)

    result = record(tmp_path, "--name", "first", "--tag", "lr=0.01", "train.py", "nan_input")

    assert result.returncode == 0
    assert origin(result.stdout) == ("found", "features", 4, "CALL")
    [run] = Warehouse(tmp_path / "w.duckdb").runs()
    assert (run["name"], Path(run["path"]).parent.name) == ("first", "tfdbg-dumps")
    assert run["tags"] == {
        "lr": "0.01",
        "command": "python train.py nan_input",
        "git_commit": subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip(),
        "git_dirty": "false",
    }


def test_xla_function_runs_and_stops_at_harm(tmp_path):
    result = record(tmp_path, "--stop-at-harm", ONE_BAD_STEP, "xla")

    assert result.returncode == 1
    assert origin(result.stdout) == ("found", "Log", 2, "LOG")
    assert "XLA compilation is off" not in result.stderr
    assert result.stderr.count("finished step") == 2
    assert "Traceback" not in result.stderr


def test_killed_script_loses_nothing(tmp_path):
    result = record(tmp_path, "--dump", "dump", ONE_BAD_STEP, "killed")

    assert result.returncode == 128 + signal.SIGKILL
    assert origin(result.stdout) == ("found", "Log", 20, "LOG")
    logs = Warehouse(tmp_path / "w.duckdb").sql("FROM tensors WHERE op_type = 'Log'")
    assert len(logs.dicts()) == 151
    [killed] = Warehouse(tmp_path / "w.duckdb").sql("FROM doctor('dump') WHERE kind = 'killed'")
    assert "was ended by signal 9" in killed["message"]


def test_crashed_module(tmp_path):
    environment = os.environ | {"PYTHONPATH": str(PROGRAMS), "PYTHONDONTWRITEBYTECODE": "1"}
    result = record(tmp_path, "-m", "one_bad_step", "raises", env=environment)

    assert result.returncode == 1
    assert "RuntimeError: out of patience" in result.stderr
    notes = dict(
        Warehouse(tmp_path / "w.duckdb").sql("SELECT key, value FROM annotations").tuples()
    )
    assert (notes["type"], notes["message"]) == ("RuntimeError", "out of patience")
    assert notes["ending"] == "exited with status 1"
    assert origin(result.stdout) == ("found", "Log", 2, "LOG")


def test_sigterm_ends_the_script_and_not_the_explanation(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*RECORD, ONE_BAD_STEP, "waits"], cwd=tmp_path, **pipes) as process:
        assert process.stdout.readline() == "waiting\n"
        process.terminate()
        output = process.stdout.read()

    assert process.returncode == 128 + signal.SIGTERM
    assert origin(output) == ("found", "Log", 2, "LOG")


def test_each_process_is_a_run(tmp_path):
    result = record(tmp_path, "--dump", "pool", PROGRAMS / "workers.py")

    assert result.returncode == 0, result.stderr
    roots = "SELECT run, nan_count FROM tensors WHERE op_type = 'Sqrt' ORDER BY run"
    assert Warehouse(tmp_path / "w.duckdb").sql(roots).tuples() == [("pool", 0), ("pool-2", 1)]


def test_script_sees_what_python_would_show_it(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text("import sys; sys.customised = True")
    (tmp_path / "echo.py").write_text(
        "import sys; print(__name__, sys.argv, sys.path, sys.customised, input()); sys.exit(7)"
    )
    words = ["echo.py", "--db", "x", "-m", "--help", "--", "two words"]
    options = {"input": "typed", "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}

    result = record(tmp_path, *words, **options)
    plain = subprocess.run(
        [sys.executable, *words], cwd=tmp_path, capture_output=True, text=True, **options
    )

    assert (result.returncode, result.stdout) == (7, plain.stdout)
    assert "Nothing was recorded" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.py"], "there is no script missing.py"),
        (["--mode", "LOUD", "a.py"], "choose one of NO_TENSOR"),
        (["--op-regex", "(", "a.py"], "not a regular expression"),
        (["--dump", "a.py/dump", "a.py"], "choose another folder"),
        (["--dump", "memory://dump", "a.py"], "choose a local folder"),
        (["--db", "a.py", "a.py"], "a.py"),
    ],
)
def test_bad_option_is_refused_before_the_script_runs(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    Path("a.py").write_text("open('ran', 'w')")

    result = CliRunner().invoke(app, ["record", *arguments])

    assert result.exit_code == 2
    assert message in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["a.py"]


def test_without_tensorflow_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow", None)

    result = CliRunner().invoke(app, ["record", str(ONE_BAD_STEP)])

    assert result.exit_code == 2
    assert "tfdbg-sql[record]" in result.stderr


def test_recordings_that_begin_together_get_a_folder_each(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(folders.time, "strftime", lambda _: "now")
    names = [Path(folders.choose(None, "train")).name for _ in range(3)]
    assert names == ["train-now", "train-now-2", "train-now-3"]
