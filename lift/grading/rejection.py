"""The end of an answer that is not judged on its proof."""


class Rejection(Exception):
    """The answer is wrong whatever Verus would say. `is_syntax` says that it is not even Verus text."""

    def __init__(self, reason: str, is_syntax: bool = False) -> None:
        super().__init__(reason)
        self.reason = reason
        self.is_syntax = is_syntax
