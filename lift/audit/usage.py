"""Which of a function's assertions, invariants and lemma calls its proof can do without.

Start from the obligations that the code itself raises. Z3's unsat core names the steps that they use,
whose own obligations are asked in turn. What is never reached is taken out, and the rest must still hold.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from lift.audit.case import Case, denial, goals, rlimit_of
from lift.checking.leaps import query_leaps
from lift.kernel.normal import normalize
from lift.kernel.paths import paths
from lift.kernel.symbols import LABEL
from lift.smt.terms import TRUE, Term, app, fold, implies, rebuild, smtlib
from lift.tasks.steps import ProofStatement
from lift.verus.obligations import Unit
from lift.verus.source import Source
from lift.verus.spans import LogSpan
from lift.verus.switches import with_goal

Written = tuple[Source, ProofStatement]

_STATED = ("invariant", "assertion", "assume", "call")  # Verus assumes the claim of an `assert ... by`.


@dataclass
class _Wiring:
    """The step that each label of a query checks, and the steps that each of its assumptions states."""

    unit: Unit
    checks: dict[str, Written] = field(default_factory=dict)
    states: dict[Term, list[Written]] = field(default_factory=dict)
    #: Steps whose statement cannot be taken out, as the code states the same.
    fixed: set[Written] = field(default_factory=set)

    def without(self, steps: Collection[Written]) -> Term:
        dropped = {term: TRUE for term, own in self.states.items() if all(step in steps for step in own)}
        return rewritten(self.unit, dropped, {label for label, step in self.checks.items() if step in steps})


def rewritten(unit: Unit, assumptions: dict[Term, Term], unchecked: Collection[str] = ()) -> Term:
    """The query's formula with other assumptions in place of some, and without some labels' goals."""

    def statements(term: Term) -> Sequence[Term]:
        if term.op == "=>":
            return () if term.args[0].op.startswith(LABEL) else term.args[1:]
        return term.args if term.op in ("not", "and", "or") else ()

    def combine(term: Term, args: list[Term]) -> Term:
        if term.op != "=>":
            return rebuild(term, args)
        if not args:
            return TRUE if term.args[0].op in unchecked else term
        return implies(assumptions.get(term.args[0], term.args[0]), args[0])

    return fold(denial(unit), combine, children=statements)


def unused_steps(case: Case) -> Iterator[Written]:
    functions: dict[str, list[Unit]] = {}
    for unit in case.units:
        functions.setdefault(unit.path, []).append(unit)
    for path, units in functions.items():
        if path in case.logged and all(not unit.unmapped and case.is_proved(unit) for unit in units):
            is_a_test = not case.logged[path].has("has_ensures")
            wirings = [_wire(case, unit, is_a_test) for unit in units if unit.obligations and not unit.prover]
            yield from _unused(case, wirings)


def _wire(case: Case, unit: Unit, is_a_test: bool) -> _Wiring:
    """The assertions of a function that ensures nothing are its purpose. Lifted steps have their tables."""

    def optional(span: LogSpan | None) -> Written | None:
        found = case.step_at(span)
        if found is None or found[1].kind not in ("assert", "invariant", "call"):
            return None
        is_lifted = (found[0].path, found[0].position(found[1].span.start)[0]) in case.lifted_lines
        return None if is_lifted or (is_a_test and found[1].kind == "assert") else found

    wiring, raw, memo = _Wiring(unit), goals(unit), dict[Term, Term]()
    stated: dict[Term, list[Written | None]] = {}
    for hypothesis in dict.fromkeys(
        h for obligation in unit.obligations for h in obligation.hypotheses if h.event
    ):
        origin = hypothesis.origin if hypothesis.kind in _STATED else None
        stated.setdefault(hypothesis.term, []).append(optional(origin.span) if origin else None)
    assumed = paths(denial(unit).args[0]).assumed
    defined = {term.args[0]: term for term in assumed if term.op == "="}
    for term in assumed:
        if (own := stated.get(normalize(term, memo))) and all(own):
            wiring.states[term] = [step for step in own if step]
    for obligation in unit.obligations:
        if obligation.origin and (step := optional(obligation.origin.span)):
            wiring.checks[obligation.label] = step
            goal = raw[obligation.label].term
            if (local := unit.locals.get(goal.op)) and local.kind == "Assert" and goal in defined:
                # `tmp = e; assert tmp; assume tmp`
                wiring.states[goal] = wiring.states[defined[goal]] = [step]
    wired = {step for own in wiring.states.values() for step in own}
    wiring.fixed = {
        step for own in stated.values() for step in own if step and (step not in wired or not all(own))
    }
    return wiring


def _unused(case: Case, wirings: Sequence[_Wiring]) -> list[Written]:
    steps = dict.fromkeys(
        s for w in wirings for s in (*w.checks.values(), *(s for own in w.states.values() for s in own))
    )
    used = {step for wiring in wirings for step in wiring.fixed}
    asked: list[set[str]] = [set() for _ in wirings]
    while not used.issuperset(steps):
        before = len(used)
        for wiring, done in zip(wirings, asked, strict=True):
            labels = {o.label for o in wiring.unit.obligations} - done
            labels = {label for label in labels if label not in wiring.checks or wiring.checks[label] in used}
            used.update(_needed(case, wiring, labels) if labels else ())
            done |= labels
        if len(used) == before:
            break
    spare = [step for step in steps if step not in used]
    if not spare or _holds_without(case, wirings, spare):
        return spare
    # Some step served without being in a core, by naming a term or sparing a leap: likely an assertion.
    for kinds in (("invariant", "call"), ("invariant",)):
        fewer = [step for step in spare if step[1].kind in kinds]
        if 0 < len(fewer) < len(spare) and _holds_without(case, wirings, fewer):
            return fewer
    return []


def _needed(case: Case, wiring: _Wiring, labels: set[str]) -> list[Written]:
    """The steps in Z3's proof of some obligations; all of them, if it finds none."""
    switches = {f"step%{number}": term for number, term in enumerate(wiring.states)}
    if not switches:
        return []
    others = {obligation.label for obligation in wiring.unit.obligations} - labels
    formula = rewritten(
        wiring.unit, {term: implies(app(name), term) for name, term in switches.items()}, others
    )
    setting = case.setting(wiring.unit).declaring(
        "".join(f"(declare-const {name} Bool)" for name in switches)
    )
    core = case.prover.core(setting, [formula], list(switches), rlimit_of(wiring.unit))
    return [step for name in (switches if core is None else core) for step in wiring.states[switches[name]]]


def _holds_without(case: Case, wirings: Sequence[_Wiring], steps: Collection[Written]) -> bool:
    """Whether all else is still proved, and with no new leap."""
    for wiring in wirings:
        unit, formula = wiring.unit, wiring.without(set(steps))
        if formula is denial(unit):
            continue
        if not case.prover.refutes(case.setting(unit), [formula], rlimit_of(unit)):
            return False
        leaps = query_leaps(case.prover.z3, with_goal(unit.query, f"(assert {smtlib(formula)})"), unit.log)
        if leaps and not set(leaps) <= set(query_leaps(case.prover.z3, unit.query, unit.log)):
            return False
    return True
