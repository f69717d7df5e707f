import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet

ROOT = Path(__file__).parent.parent


def test_the_descriptor_is_current(tmp_path):
    fresh = tmp_path / "fresh.desc"
    protoc = [sys.executable, "-m", "grpc_tools.protoc", "-Iprotos"]
    subprocess.run(
        [*protoc, f"--descriptor_set_out={fresh}", "debug_event.proto"], cwd=ROOT, check=True
    )
    committed = FileDescriptorSet.FromString((ROOT / "protos/debug_event.desc").read_bytes())
    assert committed == FileDescriptorSet.FromString(fresh.read_bytes()), "run `make protos`"


@pytest.mark.slow
def test_the_wheel_works_outside_the_checkout(tmp_path):
    site = tmp_path / "site"

    def python(*arguments, cwd=tmp_path):
        environment = {k: v for k, v in os.environ.items() if not k.startswith("TFDBG_SQL")}
        environment |= {"PYTHONPATH": str(site), "XDG_CACHE_HOME": str(tmp_path / "cache")}
        command = [sys.executable, *arguments]
        return subprocess.check_output(command, cwd=cwd, env=environment, text=True)

    python("-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=ROOT)
    python(
        "-m", "pip", "install", "--no-deps", "--no-index", "--target", site, *tmp_path.glob("*.whl")
    )
    found = python("-c", "from tfdbg_sql.bundled import bundled; print(bundled('queries'))")
    assert Path(found.strip()).is_relative_to(site)

    assert "nan_in_training.py:26" in python(site / "bin/tfdbg-sql", "demo")
    runs = python(site / "bin/tfdbg-sql", "runs", "--format", "json")
    assert [Path(run["path"]) for run in json.loads(runs)] == [site / "tfdbg_sql/demo"]
    assert not (tmp_path / "cache").exists(), "the wheel's own blank warehouse was not used"
