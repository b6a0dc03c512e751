"""Place probes in a program: one for each gap that has steps."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import count, pairwise
from typing import Literal, Protocol

from lift.checking.fragments import Fragment, fragment
from lift.checking.goals import restated_goal
from lift.checking.probes import Probe, write_probe
from lift.checking.verify import Verdict
from lift.errors import ParseError
from lift.verus.programs import Program
from lift.verus.source import Source, Span, parse

#: What a probe takes as given: the statements of the fill, the goal restated, or neither.
_Given = Literal["fill", "goal", "nothing"]
_LAYOUT = re.compile(r"(?:\s|//.*\n)*")


class Gap(Protocol):
    """A span of a ground truth that a task removes. Kinds: assertion, invariant, lemma and body.

    A place where an answer adds an item of its own is of kind helper.
    """

    @property
    def kind(self) -> str: ...
    @property
    def file(self) -> str: ...
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...
    @property
    def keeps_contract(self) -> bool: ...


class PlacedGap(Gap, Protocol):
    """A gap whose `start` and `end` are those of its placeholder, in the file with holes."""

    @property
    def placeholder(self) -> str: ...
    @property
    def reference(self) -> str: ...
    @property
    def reference_start(self) -> int: ...


@dataclass(frozen=True)
class Site:
    """Where a probe goes in a file that is already filled. `plain` stands in if Verus cannot translate it."""

    file: str
    offset: int
    probe: Probe
    in_exec: bool
    plain: Probe | None = None


def filled(
    holed: Program, solved: Program, holes: Sequence[PlacedGap], fills: Sequence[str], given: _Given
) -> tuple[Program, list[Site]]:
    """The program with its holes filled, and the sites of its probes."""
    files, sites = dict(holed.files), []
    shifts = dict.fromkeys(files, 0)
    numbers = count()  # Helpers take no number, so that a step is the same for every answer.
    for index, (hole, fill) in enumerate(zip(holes, fills, strict=True)):
        start, text = hole.start + shifts[hole.file], files[hole.file]
        files[hole.file] = text[:start] + fill + text[start + hole.end - hole.start :]
        shifts[hole.file] += len(fill) - (hole.end - hole.start)
        span = (hole.reference_start, hole.reference_start + len(hole.reference))
        others = [other.reference_start for other in holes if other.file == hole.file]
        if hole.kind != "helper":
            sites += _site(
                next(numbers),
                hole,
                solved,
                span,
                fill,
                start,
                others,
                given,
                _onward(holed, holes, fills, index),
            )
    return replace(holed, files=files), sites


def _onward(holed: Program, holes: Sequence[PlacedGap], fills: Sequence[str], index: int) -> str:
    """The fills of the holes that follow one with no code between. Nothing says which a statement is for."""
    text = ""
    for (before, after), fill in zip(pairwise(holes[index:]), fills[index + 1 :], strict=True):
        is_alike = before.file == after.file and before.kind == after.kind == "assertion"
        if not is_alike or not _LAYOUT.fullmatch(holed.files[before.file], before.end, after.start):
            break
        text += f"\n{fill}"
    return text


def goal_sites(solved: Program, gaps: Sequence[Gap]) -> list[Site]:
    """The probes that put each gap's steps, in a whole program, to its restated goal."""
    sites = []
    for index, gap in enumerate(gaps):
        text = solved.files[gap.file][gap.start : gap.end]
        sites += _site(index, gap, solved, (gap.start, gap.end), text, gap.start, (), "goal")
    return sites


@lru_cache(maxsize=32)
def _parsed(text: str) -> Source:
    return parse(text)


def _site(
    index: int,
    gap: Gap,
    solved: Program,
    span: tuple[int, int],
    fill: str,
    start: int,
    other_gaps: Sequence[int],
    given: _Given,
    onward: str = "",
) -> list[Site]:
    """The probe of a gap, if it has steps. It is `span` in `solved`, and `fill` stands for it at `start`."""
    with suppress(ParseError):  # Some published holes cut through a statement.
        truth = _parsed(solved.files[gap.file])
        reference, answer = fragment(gap.kind, truth.text[slice(*span)]), fragment(gap.kind, fill)
        place = _place(gap, truth, span, answer, len(fill), other_gaps)
        ask = partial(
            write_probe, index, gap.kind, reference, contract=gap.kind == "lemma" and not gap.keeps_contract
        )
        answer = fragment(gap.kind, fill + onward) if onward else answer
        probe, plain = ask(answer if given == "fill" else None), None
        if given == "goal" and gap.kind != "invariant":
            probe, plain = (
                ask(fragment("assertion", restated_goal(truth, Span(*span), gap.kind == "lemma"))),
                probe,
            )
        if place and (probe.steps or probe.repeated):
            return [Site(gap.file, start + place[0], probe, place[1], plain)]
    return []


def _place(
    gap: Gap, truth: Source, span: tuple[int, int], fill: Fragment, length: int, other_gaps: Sequence[int]
) -> tuple[int, bool] | None:
    """How far from the start of a fill its probe goes, and whether that is in executable code."""
    trail = truth.trail(span[0])
    body = fill.function.body if fill.function else None
    if body and (gap.kind == "lemma" or (gap.kind == "assertion" and trail and trail[-1][0].braced)):
        first = body.start + 1 if gap.kind == "lemma" else fill.shift
        after = max([first, *(s.end for s in body.statements if s.nodes[0].text == "hide")])  # `hide` leads.
        return after - fill.shift, gap.kind == "assertion" and not trail[-1][0].ghost
    loop = trail[-1][1].body if gap.kind == "invariant" and trail and trail[-1][1] else None
    if loop and not any(span[1] <= other < loop.start for other in other_gaps):
        return length + loop.start + 1 - span[1], True
    return None


def retreat(sites: Sequence[Site], verdict: Verdict, program: Program) -> list[Site]:
    """Simplify or empty the probes on the lines of Verus's errors, or all of them if it names none."""
    lines = {(span.file, span.line) for error in verdict.errors for span in error.spans}
    asking = [site for site in sites if site.probe.steps]
    blamed = [s for s in asking if (s.file, program.files[s.file].count("\n", 0, s.offset) + 1) in lines]
    return [
        replace(site, probe=site.plain or replace(site.probe, steps=()), plain=None)
        if site in (blamed or asking)
        else site
        for site in sites
    ]


def with_probes(files: Mapping[str, str], sites: Sequence[Site]) -> dict[str, str]:
    """A probe holds no line break, so every line keeps its number."""
    changed: dict[str, str] = {}
    for site in sorted((site for site in sites if site.probe.steps), key=lambda site: -site.offset):
        text = changed.get(site.file, files[site.file])
        code = f" proof {{ {site.probe.code}}} " if site.in_exec else f" {site.probe.code}"
        changed[site.file] = text[: site.offset] + code + text[site.offset :]
    return changed
