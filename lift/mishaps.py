"""How often a solver that worked for this process has crashed or run out of time.

Another try may not, so whatever was computed while this number rose must not be kept, even if the failure was
handled.
"""

_mishaps: list[None] = []


def mishaps() -> int:
    return len(_mishaps)


def note_mishap() -> None:
    _mishaps.append(None)
