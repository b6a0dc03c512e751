"""The fault in how VCoT-Bench cut its tasks, imitated so that its files come out byte for byte."""

from collections.abc import Iterable

from lift.tasks.model import Cut


def cut_by_text(text: str, cuts: Iterable[Cut]) -> str:
    """Remove blocks one after another, each by replacing every occurrence of its text.

    A short block thus also punches holes in others that contain it, and those, no longer found, survive.
    """
    source = text
    for cut in cuts:
        source = source.replace(text[cut.start : cut.end], cut.placeholder)
    return source
