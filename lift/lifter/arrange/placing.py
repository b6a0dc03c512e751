"""Give the steps of a query their ids and their names, and put them into the passages that are printed."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count

from lift.chain.expressions import Expr, literal
from lift.chain.numbering import numbered, owner
from lift.chain.steps import (
    Assignment,
    Case,
    Chain,
    Forall,
    Kind,
    Snapshot,
    Split,
    Step,
    branch_case,
    renamed,
)
from lift.chain.uses import Use
from lift.lifter.arrange.abbreviate import abbreviate
from lift.lifter.arrange.lemmas import Lemmas
from lift.lifter.arrange.snapshots import take_snapshots
from lift.lifter.bind.reasons import statement_name
from lift.lifter.bind.site import Saved
from lift.lifter.bind.typing import path
from lift.lifter.outcome import LiftedQuery, Outcome
from lift.lifter.plan.visibility import takes_a_fact
from lift.lifter.printer.edits import Passage
from lift.verus.scopes.sources import Sources
from lift.verus.source import Block, Function

_PURPOSES = {"invariant": "a loop invariant", "postcondition": "a postcondition", "assertion": "an assertion"}


def with_ids(query: LiftedQuery) -> LiftedQuery:
    """Return a query whose chains and steps are numbered on from those of the queries ahead of it."""
    ids: dict[str, str] = {}

    def renumbered(outcome: Outcome) -> Outcome:
        chain = outcome.chain and numbered(outcome.chain, query.id_of(outcome), ids)
        other = outcome.alternative
        return replace(outcome, chain=chain, alternative=other and renamed(other, ids))

    return replace(query, outcomes=tuple(renumbered(o) if o.chain else o for o in query.outcomes))


def placed(query: LiftedQuery, sources: Sources, lemmas: Lemmas) -> tuple[LiftedQuery, list[Passage]]:
    """Return a query with each outcome's steps as they are `written`, and the passages that hold them."""
    if not any(outcome.steps for outcome in query.outcomes):
        return query, []
    file, function = sources.function_at(query.span)
    inserted = [outcome.chain for outcome in query.outcomes if outcome.chain and outcome.is_inserted]
    chains, snapshots = take_snapshots(inserted, query.words)
    by_id, value = {chain.id: chain for chain in chains}, _value_name(query.words)
    passages = [
        p for saved in snapshots.items() if file and function for p in _saving(*saved, file, function, value)
    ]
    declared = [step for passage in passages for step in passage.steps]
    names: dict[Passage, dict[Expr, Expr]] = {}
    outcomes = []
    for outcome in query.outcomes:
        place = outcome.place if outcome.is_inserted else None
        chain = by_id.get(query.id_of(outcome)) or outcome.chain or Chain("")
        if file and function:
            chain = (lemmas if place else Lemmas(sources)).declare(chain, file, function)
        earlier: list[Step] = []
        for case in filter(None, map(branch_case, chain.steps)):
            there = case.branch
            assert isinstance(there, Passage)
            inner = abbreviate(replace(chain, steps=case.body), names.setdefault(there, {}), query.words)
            earlier += (inside := _statements(inner.steps))
            passages += [replace(there, steps=inside)] if place else []
        chain = replace(chain, steps=tuple(step for step in chain.steps if not branch_case(step)))
        has_names = place and place.block.mode != "spec"  # those end with their block
        chain = abbreviate(chain, names.setdefault(place, {}) if place and has_names else {}, query.words)
        steps = _statements(chain.steps)
        definitions = tuple(
            _definition(step, outcome, function) for step in steps if step.kind is Kind.DEFINES_LEMMA
        )
        steps = tuple(step for step in steps if step.kind is not Kind.DEFINES_LEMMA)
        own = (step for step in declared if owner(step.id) == chain.id)
        outcomes.append(replace(outcome, written=(*own, *earlier, *definitions, *steps)))
        if place and file and function and steps:
            if definitions:
                start = sources[file].item_start(function)
                passages.append(Passage(file, "item", place.block, None, definitions, item=start))
            passages.append(
                replace(place, steps=steps, result_name=value if place.operand else place.result_name)
            )
    return replace(query, outcomes=tuple(outcomes)), passages


def _statements(steps: Iterable[Step]) -> tuple[Step, ...]:
    """Return steps as statements: a split gives way to its cases, and a lemma stands ahead of its call."""
    found: list[Step] = []
    for step in steps:
        if isinstance(step, Split):
            cases = _statements(step.body)
            if len(cases) == len(step.body) == 2 and isinstance(second := cases[1], Case):
                cases = cases[0], replace(second, follows=cases[0].id)
            found += cases
        elif isinstance(step, Case) and step.expr is literal(True):
            found += _statements(step.body)
        elif isinstance(step, Forall) and not step.body:
            facts = (p.source for p in step.premises if isinstance(p.source, Use) and takes_a_fact(p.source))
            why = next(map(statement_name, facts), "from the steps above")
            found.append(replace(step, is_plain=True, reason=(why,)))
        elif step.kind is Kind.LEMMA:
            found += (*_statements(step.body), replace(step, body=()))
        else:
            found.append(replace(step, body=_statements(step.body)) if step.body else step)
    return tuple(found)


def _definition(lemma: Step, outcome: Outcome, function: Function | None) -> Step:
    purpose = _PURPOSES.get(outcome.kind, "a check")
    return replace(lemma, reason=(f"What `{function.name}` needs for {purpose}.",)) if function else lemma


def _saving(saved: Saved, step: Snapshot, file: str, function: Function, value: str) -> Iterator[Passage]:
    """Yield the declaration of a snapshot, and for a flag or the result of a call what sets it."""
    declared = Passage(
        file, "iterator" if saved.is_header else "before", saved.block, saved.statement, (step,)
    )
    yield declared
    if branch := saved.branch:
        setting = Assignment(
            id=f"{step.id}.set",
            kind=step.kind,
            variable=step.variable,
            expr=path(value) if saved.is_result else literal(True) if saved.is_flag else saved.value,
            reason=step.reason,
            in_code=not ((isinstance(branch, Block) and branch.ghost) or function.by_attribute),
        )
        if isinstance(branch, Block):
            yield replace(
                declared, block=branch, statement=next(iter(branch.statements), None), steps=(setting,)
            )
        else:
            yield replace(
                declared, steps=(setting,), operand=branch, result_name=value if saved.is_result else ""
            )


def _value_name(words: frozenset[str]) -> str:
    """Name a nested call's result in the block around it, where it must hide no name from a step."""
    return next(name for n in count(1) if (name := f"value{n if n > 1 else ''}") not in words)
