"""The tags that say which code ran, and how."""

import shlex
import subprocess
import sys
from pathlib import Path


def git_tags(folder: Path) -> dict[str, str]:
    """The commit of the repository around the folder. Nothing, outside of one or without git."""
    commit = _git(folder, "rev-parse", "--verify", "HEAD")
    if not commit:
        return {}
    changes = _git(folder, "--no-optional-locks", "status", "--porcelain", "--untracked-files=no")
    if changes is None:
        return {"git_commit": commit}
    return {"git_commit": commit, "git_dirty": "true" if changes else "false"}


def command_tag() -> dict[str, str]:
    if "ipykernel" in sys.modules:  # Its command says nothing of the notebook.
        return {}
    return {"command": shlex.join(["python", *sys.orig_argv[1:]])}


def _git(folder: Path, *arguments: str) -> str | None:
    try:
        result = subprocess.run(
            ["git", *arguments],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            timeout=10,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return result.stdout.decode(errors="replace").strip()
