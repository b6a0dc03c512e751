"""The end of an answer that is not judged on its proof."""

from typing import Literal

#: Only "rejected" says that the answer cheats, or changes what it may not.
Kind = Literal["rejected", "syntax error", "no answer", "past a limit", "not checkable"]


class Rejection(Exception):
    """The answer is wrong whatever Verus would say. `at` is a file and a line as Verus saw them."""

    def __init__(self, reason: str, kind: Kind = "rejected", at: tuple[str, int] | None = None) -> None:
        super().__init__(reason)
        self.reason, self.kind, self.at = reason, kind, at
