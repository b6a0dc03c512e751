"""Ask which claims follow from those of a query, with no fact switched on."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache

from lift.checking.claims import OF_SORT, Claim, Claims, Part
from lift.kernel.abstraction import Abstraction
from lift.kernel.symbols import LABEL, closure_defined
from lift.smt.script import commands
from lift.smt.solver import Z3
from lift.smt.sorts import Rank, declaration
from lift.smt.terms import FALSE, Term, app, fold, rebuild, subterms
from lift.verus.encoding.symbols import Sense, decode
from lift.verus.switches import Switched, SwitchedSession, switched


def entailed(
    z3: Z3, context: Claims, known: Iterable[Claim], wanted: Sequence[Sequence[Part]], even_if_dead: bool
) -> Iterator[bool]:
    """Tell for each list of parts whether they all follow from some claims of a query.

    A quantifier gives only itself, and its instance at the bound variables. At a place that cannot be reached
    everything would follow, so there a part has to be stated, unless `even_if_dead`.
    """
    known, stated = list(known), dict[Term, list[frozenset[Term]]]()
    for conditions, term in (context.wording(part) for claim in known for part in claim.parts):
        stated.setdefault(term, []).append(conditions)
    keys = {part: context.wording(part) for parts in wanted for part in parts}
    asked = [
        part for part, (given, term) in keys.items() if not any(map(given.issuperset, stated.get(term, ())))
    ]
    dead = {part: Part(part.conditions, FALSE) for part in asked}
    labels = {part: f"{LABEL}step%{n}" for n, part in enumerate(dict.fromkeys([*asked, *dead.values()]))}
    with ExitStack() as stack:

        @cache
        def load() -> tuple[SwitchedSession, Container[str]]:
            problem, sayable = _problem(context, known, labels)
            return stack.enter_context(SwitchedSession(problem, context.unit.log, z3)), sayable

        @cache
        def is_proved(part: Part) -> bool:
            session, sayable = load()
            return labels[part] in sayable and session.attempt(labels[part], ()).proved

        for parts in wanted:
            yield all(is_proved(p) and (even_if_dead or not is_proved(dead[p])) for p in parts if p in dead)


def _problem(
    context: Claims, known: Sequence[Claim], labels: Mapping[Part, str]
) -> tuple[Switched, Container[str]]:
    """Return a query's axioms, the claims, and a labelled goal for each part that the query has words for."""
    query, sorts, memo = context.unit.query, context.sorts, dict[Term, Term]()

    def in_own_words(term: Term, args: list[Term]) -> Term:
        return app(context.closures[term.op], *args) if term.op in context.closures else rebuild(term, args)

    def has_word(term: Term) -> bool:
        is_variable = term.free and not term.args
        return bool(is_variable or decode(term.op).sense is Sense.THEORY or sorts.rank(term.op))

    formulas = dict.fromkeys(part.formula for claim in known for part in (claim.whole, *claim.parts))
    facts = [fold(formula, in_own_words, memo) for formula in formulas]
    goals = {label: fold(part.formula, in_own_words, memo) for part, label in labels.items()}
    constants = {
        t.op: t.op.partition(OF_SORT)[2] for t in subterms(*facts, *goals.values()) if OF_SORT in t.op
    }
    script = [declaration(label, Rank((), "Bool")) for label in goals]
    for op, sort in constants.items():
        if sort in ("Int", "Bool", "Real") or sorts.declares(sort) or sorts.variants(sort):
            sorts.add(op, Rank((), sort))
            script.append(declaration(op, Rank((), sort)))
    write = Abstraction(sorts).written
    given = list(map(write, facts))
    claims = {label: write(goal) for label, goal in goals.items() if all(map(has_word, subterms(goal)))}
    script += dict.fromkeys(line for _, lines in (*given, *claims.values()) for line in lines)
    script += [f"(assert {text})" for text, _ in given]
    labelled = " ".join(f"(=> {label} {text})" for label, (text, _) in claims.items())
    script.append(f"(assert (not (and true {labelled})))")
    own = list(enumerate(query.commands))[query.scope or 0 :]
    rest = query.without({n for n, each in own if each.head == "assert" and not closure_defined(each)})
    return switched(replace(rest, commands=(*rest.commands, *commands("\n".join(script))))), claims
