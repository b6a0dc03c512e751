"""The errors that users see."""


class VcotError(Exception):
    """A problem that the user can act on: what is wrong, where, and what to do about it."""

    def __init__(self, problem: str, place: str = "", remedy: str = "") -> None:
        super().__init__(problem, place, remedy)
        self.problem = problem
        self.place = place
        self.remedy = remedy

    def __str__(self) -> str:
        head = f"{self.place}: {self.problem}" if self.place else self.problem
        return f"{head}. {self.remedy}" if self.remedy else head


class ParseError(VcotError):
    """A source file, log or proof is not well formed."""


class LimitError(VcotError):
    """An input is past one of the stated limits."""
