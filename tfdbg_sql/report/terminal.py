"""Text from dumps and users, made harmless for a terminal."""

import re
import sys

# Control characters, line separators, marks that reorder text, and halves of surrogate pairs.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: object) -> str:
    """One line, with each control character spelled out. For Rich, wrap it in `Text`."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text))


def say(message: str) -> None:
    """A remark for the person, on standard error."""
    sys.stdout.flush()  # Where both streams go to one place, the order holds.
    print(safe(message), file=sys.stderr, flush=True)
