"""Assess a program whose holes are filled: Verus's verdict, its leaps, and the removed steps that follow.

Masking and grading both use this, so that a task is kept by the very rule that will grade it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial

from lift.checking.each_query import Numbered, heading, numbered, of_each
from lift.checking.entailment import Entailed, entailed, without_probes
from lift.checking.fragments import fragment
from lift.checking.leaps import Leap, located, query_leaps
from lift.checking.probes import Claim, Probe
from lift.checking.sites import Gap, PlacedGap, Site, filled, goal_sites, retreat, with_probes
from lift.checking.verify import Verdict, verify
from lift.errors import LimitError
from lift.limits import ANSWER_MEMORY_MB, ANSWER_SECONDS
from lift.smt.script import Query
from lift.verus.process import Budget
from lift.verus.programs import Program
from lift.verus.runs import Log
from lift.verus.toolchain import z3_of

#: A task is of no use if it cannot be checked within what an answer to it will get.
ANSWER_BUDGET = Budget(ANSWER_SECONDS, ANSWER_MEMORY_MB)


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
    #: A limit on Z3's resource count for each query.
    effort: int | None = None

    @property
    def verifies(self) -> bool:
        return self.compiles and self.verdict.ok

    @cached_property
    def leaps(self) -> list[Leap]:
        ask = partial(_leaps, self.verdict.run.z3_version, self.effort)
        return [leap for leaps in of_each(ask, self.queries, "count leaps") for leap in leaps]

    @cached_property
    def follows(self) -> dict[Claim, bool]:
        """Whether each step that could be put to the solver follows.

        Statements that contradict each other prove every step. That is fair in a branch that a correct proof
        shows to be dead, and counts for nothing in an answer that fails or that wrote marks of its own.
        """
        steps = [step for probe in self.probes for step in probe.steps]
        found: dict[int, list[bool | None]] = {}
        for answers in self._entailed:
            for mark, holds in answers.marks:
                found.setdefault(mark, []).append(holds)
        ours = {step.mark for step in steps} | {probe.mark + n for probe in self.probes for n in (0, 1)}
        is_honest = self.verifies and all(mark in ours and len(said) == 1 for mark, said in found.items())
        results = {step: True for probe in self.probes for step in probe.repeated}
        for probe in (probe for probe in self.probes if probe.mark in found):
            # Verus drops whatever comes after `assert(false)`, the question of a contradiction included.
            is_absurd = any(found.get(probe.mark + 1, [True]))
            for step in probe.steps:
                if found.get(step.mark) != [None]:  # A call that ensures nothing is no step.
                    results[step] = is_honest if is_absurd else all(found.get(step.mark, [False]))
        return results

    @cached_property
    def missing(self) -> list[Claim]:
        return [step for step, holds in self.follows.items() if not holds]

    @property
    def is_cut_short(self) -> bool:
        """Whether `effort` left some steps unasked."""
        return any(answers.is_cut_short for answers in self._entailed)

    def settle(self) -> None:
        """Ask the solver now whatever a grade will need."""
        _ = self.follows, self.leaps if self.verifies else ()

    @cached_property
    def _entailed(self) -> list[Entailed]:
        calls = {step.mark for probe in self.probes for step in probe.steps if step.is_call}
        ask = partial(_entailed, self.verdict.run.z3_version, calls, self.effort)
        return of_each(ask, self.queries, "try steps")

    @cached_property
    def queries(self) -> list[Numbered]:
        found = numbered(self.verdict.run.logs if self.verdict.solved else ())
        # To explain a failure, Verus asks the function again, with its assertions assumed.
        return [each for each in found if not heading(each[2]).startswith("Function-Recommends")]


def _leaps(z3: str, effort: int | None, log: Log, index: int, query: Query) -> list[Leap]:
    return located(log, index, query, query_leaps(z3_of(z3), query, log.name, without_probes(query), effort))


def _entailed(z3: str, calls: set[int], effort: int | None, log: Log, _: int, query: Query) -> Entailed:
    return entailed(z3_of(z3), query, calls, log.name, effort)


def assess(
    holed: Program,
    solved: Program,
    holes: Sequence[PlacedGap],
    fills: Sequence[str],
    keep: bool = True,
) -> Assessment:
    """Fill the holes and check the result. Only `holed`'s own flags are used: none is added for an answer.

    Without `keep`, Verus's logs do not go into the cache.
    """
    return _probed(*filled(holed, solved, holes, fills, "fill"), keep)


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


def ground_truth(solved: Program) -> Assessment:
    """Assess a reference, with the flags that Verus asks for. Its `verdict.flags` are those for answers."""
    return _ground_truth(
        solved.name, tuple(solved.files.items()), solved.root, solved.flags, solved.outside()
    )


def needs_answer(
    holed: Program,
    solved: Program,
    holes: Sequence[PlacedGap],
    beyond_goal: bool = True,
    effort: int | None = None,
) -> bool:
    """Whether the empty answer falls short: it fails, opens a leap, or leaves a step that does not follow.

    With `beyond_goal`, a step that follows from restating the goal does not count: that takes no thought.
    """
    reference = ground_truth(solved)
    reference = replace(reference, effort=effort) if effort else reference
    holed = replace(holed, flags=reference.verdict.flags)
    program, sites = filled(holed, solved, holes, empty_fills(holes), "goal" if beyond_goal else "nothing")
    empty = replace(_probed(program, sites), effort=effort)
    if not empty.verifies or empty.missing or not passes(empty, reference):
        return True
    if empty.is_cut_short:
        raise LimitError(f"to ask its removed steps takes Z3's resource count past {effort:,}", holed.root)
    return False


def telling_gaps(solved: Program, gaps: Sequence[Gap], effort: int | None = None) -> list[bool]:
    """For each gap, whether it has a step that follows neither from all before it nor from the goal.

    Any task that removes such a gap needs an answer, so one run settles most tasks of a program.
    `solved` must have its final flags. The gaps may overlap.
    """
    assessed = replace(_probed(solved, goal_sites(solved, gaps)), effort=effort)
    telling = {step.hole for step in assessed.missing}
    return [index in telling for index in range(len(gaps))]


@lru_cache(maxsize=16)
def _ground_truth(
    name: str, files: tuple[tuple[str, str], ...], root: str, flags: tuple[str, ...], _outside: str
) -> Assessment:
    verdict = verify(Program(name, dict(files), root, flags))
    return Assessment(verdict.solved, verdict)


def _probed(program: Program, sites: list[Site], keep: bool = True) -> Assessment:
    """A probe that Verus cannot translate is dropped. It never counts against the program."""
    checked, wanted = False, sum(bool(site.probe.steps) for site in sites)
    check = partial(verify, adapt=False, budget=ANSWER_BUDGET, keep=keep)
    while True:
        verdict = check(program.with_files(with_probes(program.files, sites)))
        probes, asking = tuple(site.probe for site in sites), sum(bool(site.probe.steps) for site in sites)
        if verdict.solved:
            return Assessment(True, verdict, probes, asking < wanted)
        if not checked and not (syntax := check(program, solve=False)).ok:
            return Assessment(False, syntax)
        if not asking:
            return Assessment(True, verdict, probes, wanted > 0)
        sites, checked = retreat(sites, verdict, program), True
