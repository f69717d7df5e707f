"""Writes a harm's batch and weights to a folder, with a script that shows the harm."""

import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tfdbg_sql.analysis.evidence import Array, Part
from tfdbg_sql.analysis.repro import Kept
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.report import repro_script
from tfdbg_sql.report.words import counted

_KEEPING_MODES = ("FULL_NUMERICS", "FULL_TENSOR")


def write_repro(kept: Kept, folder: Path) -> dict[str, object]:
    """Returns the `run` and `step`, each of the `files` with what it holds, and the `caveats`."""
    origin, parts = kept.origin, kept.parts
    if not parts:
        raise TfdbgSqlError(_why_nothing(kept))
    files = {file.name: file for file in _files(kept)}
    for path in (folder / name for name in files if (folder / name).exists()):
        raise TfdbgSqlError(f"{path} exists; name another folder")
    if folder.exists() and not folder.is_dir():
        raise TfdbgSqlError(f"{folder} is a file; name a folder")
    folder.mkdir(parents=True, exist_ok=True)
    for file in files.values():
        file.write(folder)
    return {
        "run": origin["run"],
        "step": origin["step"],
        "files": {str(folder / name): file.about for name, file in files.items()},
        "caveats": list(_caveats(kept, has_script="repro.py" in files)),
    }


@dataclass
class _File:
    name: str
    about: str
    content: dict[str, Array] | str

    def write(self, folder: Path) -> None:
        if isinstance(self.content, str):
            (folder / self.name).write_text(self.content, encoding="utf-8")
            return
        # `np.savez` would take an array named `file` for its own argument.
        with zipfile.ZipFile(folder / self.name, "w") as archive:
            for name, array in self.content.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, array)


def _files(kept: Kept) -> Iterator[_File]:
    step, parts = kept.origin["step"], kept.parts
    if batch := parts.get("batch"):
        yield _File(
            "batch.npz", f"The batch of step {step}: {', '.join(batch.arrays)}", batch.arrays
        )
    if weights := parts.get("weights"):
        about = f"{counted(len(weights.arrays), 'variable')}, as step {step} found them"
        yield _File("weights.npz", about, weights.arrays)
    if (op := parts.get("op")) and (script := repro_script.of_op(kept.origin, op)):
        inputs = {name: each for name, each in op.arrays.items() if name.startswith("input")}
        yield _File("inputs.npz", f"What {op.said['type']} took", inputs)
        yield _File("repro.py", f"Runs {op.said['type']} on that, with TensorFlow alone", script)
    elif batch and kept.origin["cause"] == "input":
        yield _File("repro.py", "Shows the bad elements", repro_script.of_batch(kept.origin))


def _caveats(kept: Kept, has_script: bool) -> Iterator[str]:
    parts = kept.parts
    if "batch" not in parts:
        yield "The run did not keep the batch: the step took none, or ended before it had one."
    if not has_script:
        yield f"There is no script, since the op's inputs were not kept: {_why_no_op(kept)}."
    for role, part in parts.items():
        if left_out := part.said.get("left_out"):
            yield f"Too large to keep: {counted(left_out, 'array')} of the {role}."
    if not all(map(_is_exact, parts.values())):
        yield "These come from a replay with other random numbers, and are only like the run's."


def _is_exact(part: Part) -> bool:
    return bool(part.said.get("is_exact"))


def _why_no_op(kept: Kept) -> str:
    if kept.origin["verdict"] == "raised":
        return "it ran eagerly, ran in tf.data or took a variable"
    return "they were too large, or it did not fail again in a replay, which is without XLA"


def _why_nothing(kept: Kept) -> str:
    run, verdict = kept.origin["run"], kept.origin["verdict"]
    if kept.origin["cause"] is None:
        return f"run {run} has no harm to reproduce: `explain` says {verdict}"
    if kept.notes.get("mode") not in _KEEPING_MODES or "format" not in kept.notes:
        why = "only `tfdbg-sql record` does, in its default mode or FULL_TENSOR; record it anew"
    elif kept.origin["phase"] == "data":
        why = "the harm came in the input pipeline, before there was a batch"
    elif verdict == "raised" and kept.origin["op_id"] is None:
        why = "the exception did not come from a step that was under way"
    else:
        why = "the step could not be run again, or the program was killed first"
    return f"run {run} did not keep its batch and weights: {why}"
