"""Tells the user's own code from libraries, by its path."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

_LIBRARY = re.compile(
    r"""
      /(site|dist)-packages/
    | /lib(64)?/python[\d.]*t?/                        # The standard library
    | /(python[\d.-]*|\w*conda\d?|\w*forge\d?|envs/[^/]+|c?python-[^/]+)/lib/  # ... on Windows
    | /(tensorflow(_core)?/python|keras/src|tf_keras/src)/  # Also when built from source
    | /tfdbg_sql/ | /(pydev|debugpy)/
    | (^|/)<frozen[ ]
    | /__autograph_generated_file\w+\.py$
    | /te?mp/tmp\w{8}\.py$                             # AutoGraph's files before TensorFlow 2.8
    """,
    re.VERBOSE | re.IGNORECASE,
)


def is_user_code(
    path: str, user_code: Sequence[str] = (), library_code: Sequence[str] = ()
) -> bool:
    """Patterns are globs, or else parts of a path. Those for the user's code come first."""
    path = path.replace("\\", "/")
    return _matches(path, user_code) or not (_matches(path, library_code) or _LIBRARY.search(path))


def _matches(path: str, patterns: Sequence[str]) -> bool:
    for pattern in (pattern.replace("\\", "/") for pattern in patterns):
        part = pattern.strip("/")
        if fnmatchcase(path, pattern) or fnmatchcase(f"/{path}/", f"*/{part}/*"):
            return True
    return False
