"""Assess a program whose holes are filled: Verus's verdict, its leaps, and the removed steps that follow.

Masking and grading both use this, so that a task is kept by the very rule that will grade it.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from itertools import count
from typing import Literal, Protocol

from lift.checking.entailment import entailed, without_probes
from lift.checking.fragments import Fragment, fragment
from lift.checking.goals import restated_goal
from lift.checking.leaps import Leap, heading, located, query_leaps
from lift.checking.probes import Probe, Step, write_probe
from lift.checking.verify import Verdict, verify
from lift.errors import ParseError
from lift.smt.script import Query, queries
from lift.verus.process import Budget
from lift.verus.programs import Program
from lift.verus.runs import Log
from lift.verus.source import Source, Span, parse

#: What a probe takes as given: the statements of the fill, the goal restated, or neither.
_Given = Literal["fill", "goal", "nothing"]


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
class Assessment:
    """Leaps and steps cost solver time, and are worked out when first asked for."""

    #: Whether `verus --no-verify` accepts the program.
    compiles: bool
    verdict: Verdict
    #: The probes that Verus could translate.
    probes: tuple[Probe, ...] = ()
    #: Whether there were others, which it could not.
    unasked: bool = False

    @property
    def verifies(self) -> bool:
        return self.compiles and self.verdict.ok

    @cached_property
    def leaps(self) -> list[Leap]:
        found = []
        for log, index, query in self._queries:
            found += located(log, index, query, query_leaps(query, log.name, without_probes(query)))
        return found

    @cached_property
    def follows(self) -> dict[Step, bool]:
        """Whether each step that could be put to the solver follows.

        Statements that contradict each other prove every step. That is fair in a branch that a correct proof
        shows to be dead, and counts for nothing in an answer that fails or that wrote marks of its own.
        """
        steps = [step for probe in self.probes for step in probe.steps]
        calls = {step.mark for step in steps if step.is_call}
        found: dict[int, list[bool | None]] = {}
        for log, _, query in self._queries:
            for mark, holds in entailed(query, calls, log.name):
                found.setdefault(mark, []).append(holds)
        ours = {step.mark for step in steps} | {probe.mark + n for probe in self.probes for n in (0, 1)}
        is_honest = self.verifies and all(mark in ours and len(said) == 1 for mark, said in found.items())
        results = {}
        for probe in (probe for probe in self.probes if probe.mark in found):
            # Verus drops whatever comes after `assert(false)`, the question of a contradiction included.
            is_absurd = any(found.get(probe.mark + 1, [True]))
            for step in probe.steps:
                if found.get(step.mark) != [None]:  # A call that ensures nothing is no step.
                    results[step] = is_honest if is_absurd else all(found.get(step.mark, [False]))
        return results

    @cached_property
    def missing(self) -> list[Step]:
        return [step for step, holds in self.follows.items() if not holds]

    @cached_property
    def _queries(self) -> list[tuple[Log, int, Query]]:
        logs = self.verdict.run.logs if self.verdict.solved else ()
        found = [(log, *numbered) for log in logs for numbered in enumerate(queries(log.smt, log.name))]
        # To explain a failure, Verus asks the function again, with its assertions assumed.
        return [each for each in found if not heading(each[2]).startswith("Function-Recommends")]


@dataclass(frozen=True)
class _Site:
    """Where a probe goes in a file that is already filled. `plain` stands in if Verus cannot translate it."""

    file: str
    offset: int
    probe: Probe
    in_exec: bool
    plain: Probe | None = None


def assess(
    holed: Program,
    solved: Program,
    holes: Sequence[PlacedGap],
    fills: Sequence[str],
    budget: Budget | None = None,
) -> Assessment:
    """Fill the holes and check the result. Only `holed`'s own flags are used: none is added for an answer."""
    return _probed(*_filled(holed, solved, holes, fills, "fill"), budget)


def _filled(
    holed: Program, solved: Program, holes: Sequence[PlacedGap], fills: Sequence[str], given: _Given
) -> tuple[Program, list[_Site]]:
    files, sites = dict(holed.files), []
    shifts = dict.fromkeys(files, 0)
    numbers = count()  # Helpers take no number, so that a step is the same for every answer.
    for hole, fill in zip(holes, fills, strict=True):
        start, text = hole.start + shifts[hole.file], files[hole.file]
        files[hole.file] = text[:start] + fill + text[start + hole.end - hole.start :]
        shifts[hole.file] += len(fill) - (hole.end - hole.start)
        span = (hole.reference_start, hole.reference_start + len(hole.reference))
        others = [other.reference_start for other in holes if other.file == hole.file]
        if hole.kind != "helper":
            sites += _site(next(numbers), hole, solved, span, fill, start, others, given)
    return replace(holed, files=files), sites


def empty_fills(holes: Sequence[PlacedGap]) -> list[str]:
    """The answer that says nothing, yet compiles: where a value is due, it is one that Verus cannot prove."""
    return [_empty_fill(hole) for hole in holes]


def _empty_fill(hole: PlacedGap) -> str:
    if hole.kind == "body":
        return " vstd::pervasive::unreached() "
    if hole.kind != "lemma":
        return hole.placeholder
    text = hole.placeholder + "{}" * (not hole.placeholder.endswith("}"))  # VCoT-Bench's have no body.
    lemma = fragment("lemma", text).function
    return text[:-1] + "vstd::pervasive::proof_from_false() }" if lemma and lemma.return_type else text


def passes(answer: Assessment, reference: Assessment) -> bool:
    """Whether an answer verifies with no more leaps than the reference."""
    return answer.verifies and (not answer.leaps or len(answer.leaps) <= len(reference.leaps))


def ground_truth(solved: Program, budget: Budget | None = None) -> Assessment:
    """Assess a reference, with the flags that Verus asks for. Its `verdict.flags` are those for answers."""
    return _ground_truth(solved.name, tuple(solved.files.items()), solved.root, solved.flags, budget)


def needs_answer(
    holed: Program, solved: Program, holes: Sequence[PlacedGap], beyond_goal: bool = True
) -> bool:
    """Whether the empty answer falls short: it fails, opens a leap, or leaves a step that does not follow.

    With `beyond_goal`, a step that follows from restating the goal does not count: that takes no thought.
    """
    reference = ground_truth(solved)
    holed = replace(holed, flags=reference.verdict.flags)
    empty = _probed(
        *_filled(holed, solved, holes, empty_fills(holes), "goal" if beyond_goal else "nothing"), None
    )
    return not empty.verifies or bool(empty.missing) or not passes(empty, reference)


def telling_gaps(solved: Program, gaps: Sequence[Gap]) -> list[bool]:
    """For each gap, whether it has a step that follows neither from all before it nor from the goal.

    Any task that removes such a gap needs an answer, so one run settles most tasks of a program.
    `solved` must have its final flags. The gaps may overlap.
    """
    sites = []
    for index, gap in enumerate(gaps):
        text = solved.files[gap.file][gap.start : gap.end]
        sites += _site(index, gap, solved, (gap.start, gap.end), text, gap.start, (), "goal")
    telling = {step.hole for step in _probed(solved, sites, None).missing}
    return [index in telling for index in range(len(gaps))]


@lru_cache(maxsize=4)
def _ground_truth(
    name: str, files: tuple[tuple[str, str], ...], root: str, flags: tuple[str, ...], budget: Budget | None
) -> Assessment:
    verdict = verify(Program(name, dict(files), root, flags), budget=budget)
    return Assessment(verdict.solved, verdict)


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
) -> list[_Site]:
    """The probe of a gap, if it has steps. It is `span` in `solved`, and `fill` stands for it at `start`."""
    with suppress(ParseError):  # Some published holes cut through a statement.
        truth = _parsed(solved.files[gap.file])
        reference, answer = fragment(gap.kind, truth.text[slice(*span)]), fragment(gap.kind, fill)
        place = _place(gap, truth, span, answer, len(fill), other_gaps)
        ask = partial(
            write_probe, index, gap.kind, reference, contract=gap.kind == "lemma" and not gap.keeps_contract
        )
        probe, plain = ask(answer if given == "fill" else None), None
        if given == "goal" and gap.kind != "invariant":
            probe, plain = (
                ask(fragment("assertion", restated_goal(truth, Span(*span), gap.kind == "lemma"))),
                probe,
            )
        if place and probe.steps:
            return [_Site(gap.file, start + place[0], probe, place[1], plain)]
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


def _probed(program: Program, sites: list[_Site], budget: Budget | None) -> Assessment:
    """A probe that Verus cannot translate is dropped. It never counts against the program."""
    checked, wanted = False, len(sites)
    while True:
        probed = program.with_files(_with_probes(program.files, sites))
        verdict = verify(probed, adapt=False, budget=budget)
        if verdict.solved:
            return Assessment(True, verdict, tuple(site.probe for site in sites), len(sites) < wanted)
        if not checked and not (syntax := verify(program, adapt=False, solve=False, budget=budget)).ok:
            return Assessment(False, syntax)
        if not sites:
            return Assessment(True, verdict, unasked=wanted > 0)
        sites, checked = _retreat(sites, verdict, program), True


def _retreat(sites: Sequence[_Site], verdict: Verdict, program: Program) -> list[_Site]:
    """Simplify or drop the probes on the lines of Verus's errors, or all of them if it names none."""
    lines = {(span.file, span.line) for error in verdict.errors for span in error.spans}
    blamed = [
        s for s in sites if (s.file, program.files[s.file].count("\n", 0, s.offset) + 1) in lines
    ] or sites
    simpler = [replace(site, probe=site.plain, plain=None) for site in blamed if site.plain]
    return [site for site in sites if site not in blamed] + simpler


def _with_probes(files: Mapping[str, str], sites: Sequence[_Site]) -> dict[str, str]:
    """A probe holds no line break, so every line keeps its number."""
    changed: dict[str, str] = {}
    for site in sorted(sites, key=lambda site: -site.offset):
        text = changed.get(site.file, files[site.file])
        code = f" proof {{ {site.probe.code}}} " if site.in_exec else f" {site.probe.code}"
        changed[site.file] = text[: site.offset] + code + text[site.offset :]
    return changed
