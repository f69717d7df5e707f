"""What an analysis says where a person will read a sentence. `report/` has the words."""

from typing import Any


class Fact:
    """A kind of statement, with the values that it is about."""

    def __init__(self, kind: str, /, **details: Any) -> None:
        self.kind, self.details = kind, details
